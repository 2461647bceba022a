-- The latest run whose id is at most ?1.
SELECT id, kind FROM run WHERE id <= ?1 ORDER BY id DESC LIMIT 1;
