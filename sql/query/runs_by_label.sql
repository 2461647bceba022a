SELECT id, kind
FROM run
WHERE EXISTS (SELECT 1 FROM json_each(run.labels) WHERE key || '=' || value = ?1)
ORDER BY id;
