-- What must hold of the totals of the run ?1, whatever its kind. Gives the first fault.
-- Calls that really overlap are on lanes of their own, each of which is a row of `thread`.
SELECT printf('the self times of thread %d add up to more than the run lasted', cost.thread)
FROM run
CROSS JOIN metric ON metric.run = run.id AND metric.name = 'wall'
CROSS JOIN cost ON cost.run = run.id AND cost.metric = metric.id
WHERE run.id = ?1 AND run.kind = 'calls'
GROUP BY cost.thread
HAVING sum(cost.self) > run.duration
UNION ALL
SELECT printf('the self costs of metric %s add up to more than its total', metric.name)
FROM metric
WHERE metric.run = ?1
  AND metric.total < (SELECT sum(self) FROM _function_total WHERE run = ?1 AND metric = metric.id)
UNION ALL
-- A part can exceed the whole only where some costs are negative, as memory that was freed is.
SELECT printf('the total of %s exceeds that of metric %s', part.name, metric.name)
FROM (SELECT metric, total, 'function ' || function AS name FROM _function_total WHERE run = ?1
      UNION ALL
      SELECT metric, total, level || ' ' || quote(name) FROM _group_total WHERE run = ?1) AS part
CROSS JOIN metric ON metric.id = part.metric
WHERE CASE WHEN part.total > metric.total
           THEN metric.id NOT IN (SELECT metric FROM cost WHERE run = ?1 AND self < 0) END
LIMIT 1;
