INSERT INTO source(run, position, path, format) VALUES (?, ?, ?, ?)
