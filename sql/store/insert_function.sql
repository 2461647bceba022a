INSERT OR FAIL INTO function(name, file, line, library) VALUES (?, ?, ?, ?)
