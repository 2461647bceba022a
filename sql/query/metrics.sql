SELECT name, id, unit FROM metric WHERE run = ?1 ORDER BY id;
