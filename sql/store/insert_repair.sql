INSERT INTO repair(run, what, count, routine) VALUES (?, ?, ?, ?)
