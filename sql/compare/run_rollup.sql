-- The calls and costs of all of run ?1 in metric ?2.
SELECT sum(calls), sum(self), (SELECT total FROM metric WHERE id = ?2)
FROM _function_total
WHERE run = ?1 AND metric = ?2;
