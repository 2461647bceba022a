SELECT CASE WHEN async THEN 'async' ELSE coalesce(name, CAST(tid AS TEXT)) END
FROM thread
WHERE id = ?1;
