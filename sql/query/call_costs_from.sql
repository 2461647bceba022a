-- The first columns of calls_from.sql: all that most calls in a scope are needed for.
SELECT id, path, self FROM call WHERE id >= ?1 ORDER BY id;
