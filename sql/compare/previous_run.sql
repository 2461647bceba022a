-- The run before run ?1.
SELECT CAST(id AS TEXT) FROM run WHERE id < ?1 ORDER BY id DESC LIMIT 1;
