INSERT OR FAIL INTO path(id, parent, function, depth) VALUES (?, ?, ?, ?)
