SELECT DISTINCT CASE WHEN async THEN 'async' ELSE coalesce(tid || ' (' || name || ')', tid, name) END
FROM thread
WHERE run = ?1 AND (async OR coalesce(tid, name) IS NOT NULL);
