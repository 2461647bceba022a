-- The functions of run ?1, some more than once. The rollups lack those only on async lanes.
SELECT function FROM _function_total WHERE run = ?1
UNION ALL
SELECT path.function
FROM thread
CROSS JOIN cost ON cost.run = ?1 AND cost.metric = (SELECT min(id) FROM metric WHERE run = ?1)
               AND cost.thread = thread.id
CROSS JOIN path ON path.id = cost.path
WHERE thread.run = ?1 AND thread.async;
