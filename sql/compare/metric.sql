-- The metric of run ?1 that is named ?2, or its first if that is NULL.
SELECT id, name, unit
FROM metric
WHERE run = ?1 AND (?2 IS NULL OR name = ?2)
ORDER BY id
LIMIT 1;
