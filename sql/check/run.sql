-- What must hold of the run ?1, beside its calls. Each query describes its faults, and may take
-- those before it for granted. calls.sql says why json_valid is asked twice.

SELECT 'its labels are not a JSON object'
FROM run
WHERE id = ?1 AND NOT (labels GLOB '{*' AND (json_valid(labels) OR json_valid(labels || '')));

SELECT 'it has no metric'
WHERE NOT EXISTS (SELECT 1 FROM metric WHERE run = ?1);

SELECT 'it has rows that a run of its kind cannot have'
FROM run
WHERE id = ?1
  AND (kind <> 'calls'
       AND (coalesce(first_call, last_call) IS NOT NULL
            OR EXISTS (SELECT 1 FROM thread
                       WHERE run = ?1 AND coalesce(first_call, last_call) IS NOT NULL))
       OR kind = 'graph' AND EXISTS (SELECT 1 FROM cost WHERE run = ?1)
       OR kind <> 'graph' AND (EXISTS (SELECT 1 FROM vertex WHERE run = ?1)
                               OR EXISTS (SELECT 1 FROM edge WHERE run = ?1)));

SELECT printf('thread %d comes from no source', id)
FROM thread
WHERE run = ?1 AND source IS NOT NULL
  AND source NOT IN (SELECT position FROM source WHERE run = ?1);

SELECT 'it has costs under a metric or a thread of another run'
FROM (SELECT metric, thread FROM cost WHERE run = ?1
      UNION ALL SELECT metric, thread FROM vertex WHERE run = ?1
      UNION ALL SELECT metric, thread FROM edge WHERE run = ?1
      UNION ALL SELECT metric, NULL FROM _function_total WHERE run = ?1
      UNION ALL SELECT metric, NULL FROM _group_total WHERE run = ?1)
WHERE metric NOT IN (SELECT id FROM metric WHERE run = ?1)
   OR thread IS NOT NULL AND thread NOT IN (SELECT id FROM thread WHERE run = ?1);

SELECT printf('a cost of path %d has attributes that are not a JSON object', path)
FROM cost
WHERE run = ?1 AND NOT (
  attrs GLOB '{*' AND (json_valid(attrs) OR json_valid(attrs || ''))
  AND frame_attrs GLOB '{*' AND (json_valid(frame_attrs) OR json_valid(frame_attrs || '')));

SELECT printf('the total of metric %s is not the sum of its costs', metric.name)
FROM metric
JOIN run ON run.id = metric.run
WHERE run.id = ?1 AND run.kind <> 'graph'
  AND coalesce(metric.total, 0) <> (SELECT coalesce(sum(self), 0)
                                    FROM cost JOIN thread ON thread.id = cost.thread
                                    WHERE cost.run = ?1 AND metric = metric.id AND NOT async);

-- The stored rollups less what the costs give must come to nothing.
WITH spent AS (
  SELECT metric, path, sum(calls) AS calls, sum(self) AS self
  FROM cost JOIN thread ON thread.id = cost.thread
  WHERE cost.run = ?1 AND NOT async
  GROUP BY metric, path),
balance(metric, function, calls, outermost, self, total) AS (
  SELECT metric, function, calls, outermost, self, total
  FROM _function_total JOIN run ON run.id = run
  WHERE run = ?1 AND kind <> 'graph'
  UNION ALL
  SELECT metric, function, -calls, 0, -self, 0
  FROM spent JOIN path ON path.id = spent.path
  UNION ALL
  SELECT metric, function, 0, iif(distance = 0, -calls, 0), 0, -self
  FROM spent
  CROSS JOIN closure ON closure.descendant = spent.path
  JOIN path ON path.id = closure.ancestor)
SELECT printf('the totals of function %s do not follow from its costs',
              (SELECT name FROM function WHERE id = balance.function))
FROM balance
GROUP BY metric, function
HAVING sum(calls) OR sum(outermost) OR sum(self) OR sum(total);

WITH spent AS (
  SELECT metric, path, sum(calls) AS calls, sum(self) AS self
  FROM cost JOIN thread ON thread.id = cost.thread
  WHERE cost.run = ?1 AND NOT async
  GROUP BY metric, path),
level(level) AS (VALUES ('file'), ('library')),
frame(id, parent, level, name) AS NOT MATERIALIZED (
  SELECT path.id, path.parent, level, coalesce(iif(level = 'file', file, library), '')
  FROM path JOIN function ON function.id = path.function CROSS JOIN level),
balance(metric, level, name, calls, self, total) AS (
  SELECT metric, level, _group_total.name, calls, self, total
  FROM _group_total JOIN run ON run.id = run
  WHERE run = ?1 AND kind <> 'graph'
  UNION ALL
  SELECT metric, level, name,
         iif(name = (SELECT name FROM frame AS caller
                     WHERE id = frame.parent AND level = frame.level), 0, -calls),
         -self, 0
  FROM spent CROSS JOIN frame ON frame.id = spent.path
  UNION ALL
  SELECT metric, level, name, 0, 0, -self
  FROM (SELECT DISTINCT metric, path, level, name, self
        FROM spent
        CROSS JOIN closure ON closure.descendant = spent.path
        CROSS JOIN frame ON frame.id = closure.ancestor))
SELECT printf('the totals of %s %Q do not follow from its costs', level, name)
FROM balance
GROUP BY metric, level, name
HAVING sum(calls) OR sum(self) OR sum(total);

SELECT 'an edge ends at no vertex'
FROM edge
WHERE run = ?1 AND NOT (
  EXISTS (SELECT 1 FROM vertex
          WHERE (run, metric, thread, function, context)
                = (?1, edge.metric, edge.thread, caller, caller_context))
  AND EXISTS (SELECT 1 FROM vertex
              WHERE (run, metric, thread, function, context)
                    = (?1, edge.metric, edge.thread, callee, callee_context)));

SELECT 'a vertex or an edge has a negative cost'
WHERE EXISTS (SELECT 1 FROM vertex
              WHERE run = ?1 AND (calls < 0 OR outermost < 0 OR self < 0 OR total < 0))
   OR EXISTS (SELECT 1 FROM edge
              WHERE run = ?1 AND (calls < 0 OR self < 0 OR total < 0 OR summed < 0));

-- A graph's other totals are inferred, so only its self costs can be added up here.
SELECT printf('the totals of function %s do not follow from its vertices',
              (SELECT name FROM function WHERE id = balance.function))
FROM (SELECT metric, function, self
      FROM _function_total JOIN run ON run.id = run
      WHERE run = ?1 AND kind = 'graph'
      UNION ALL
      SELECT metric, function, -self FROM vertex WHERE run = ?1) AS balance
GROUP BY metric, function
HAVING sum(self);
