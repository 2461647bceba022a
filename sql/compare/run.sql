-- What a comparison shows of run ?1.
SELECT id, name, imported, json(labels) FROM run WHERE id = ?1;
