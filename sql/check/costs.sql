-- The costs of the thread ?2 in the run ?1.
SELECT metric.name = 'cpu', cost.path, cost.calls, cost.self
FROM metric
CROSS JOIN cost ON cost.run = ?1 AND cost.metric = metric.id AND cost.thread = ?2
WHERE metric.run = ?1;
