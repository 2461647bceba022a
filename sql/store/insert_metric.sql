INSERT INTO metric(id, run, name, unit, total) VALUES (?, ?, ?, ?, ?)
