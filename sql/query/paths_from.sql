SELECT id, parent, function FROM path WHERE id >= ?1 ORDER BY id;
