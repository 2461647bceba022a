SELECT id, kind FROM run WHERE name = ?1 ORDER BY id;
