-- What `profdb check` verifies: the file as a whole, then each run, then what check_calls.c reads.

-- name: file
-- What must hold of the file as a whole. Each query describes its faults, and may take those
-- before it for granted.

-- Table call is left out, because check_calls.c checks its references faster. So are a user's own
-- tables, which may well refer to deleted runs.
WITH ours(name) AS (
  VALUES ('source'), ('repair'), ('metric'), ('thread'), ('path'), ('closure'), ('cost'),
         ('attribute'), ('vertex'), ('edge'), ('_function_total'), ('_group_total'))
SELECT printf('a row of table %s refers to a %s that does not exist', name, fault.parent)
FROM ours, pragma_foreign_key_check(name) AS fault;

SELECT printf('function %d is stored twice', min(id))
FROM function
GROUP BY name, file, line, library
HAVING count(*) > 1;

SELECT printf('path %d does not lie one frame below an earlier path', path.id)
FROM path
LEFT JOIN path AS parent ON parent.id = path.parent
WHERE path.parent >= path.id OR path.depth <> coalesce(parent.depth + 1, 0);

-- The unique index on parent and function does not cover roots, whose parent is NULL.
SELECT printf('path %d is stored twice', min(id))
FROM path
WHERE parent IS NULL
GROUP BY function
HAVING count(*) > 1;

-- By induction: a path has the closure rows of its parent, one frame further off, and a row of its
-- own unless one of those has its function.
SELECT printf('the closure of path %d is wrong', id)
FROM (SELECT id, parent,
             NOT EXISTS (SELECT 1 FROM closure JOIN path AS above ON above.id = closure.ancestor
                         WHERE descendant = path.parent AND above.function = path.function)
               AS outermost
      FROM path) AS path
WHERE outermost <> EXISTS (SELECT 1 FROM closure
                           WHERE descendant = path.id AND ancestor = path.id AND distance = 0)
   OR (SELECT count(*) FROM closure WHERE descendant = path.id)
      <> (SELECT count(*) FROM closure WHERE descendant = path.parent) + outermost
   OR EXISTS (SELECT 1 FROM closure AS inherited
              WHERE descendant = path.parent AND NOT EXISTS (
                SELECT 1 FROM closure
                WHERE descendant = path.id AND ancestor = inherited.ancestor
                  AND distance = inherited.distance + 1));

SELECT 'the next call id is not recorded once'
WHERE (SELECT count(*) FROM _call_sequence WHERE next_block BETWEEN 0 AND 1 << 49) <> 1
   OR (SELECT count(*) FROM _call_sequence) <> 1;

-- Each run starts at the second id of a block, after the run before it and below the next block.
SELECT printf('run %d has an impossible range of calls', id)
FROM (SELECT *, lag(last_call, 1, 0) OVER (ORDER BY first_call) AS previous
      FROM run
      WHERE kind = 'calls')
WHERE (first_call > previous AND first_call & 8191 = 1 AND last_call >= first_call - 1
       AND last_call >> 13 < (SELECT next_block FROM _call_sequence)) IS NOT TRUE;

SELECT 'the runs do not have as many calls as table call'
WHERE (SELECT count(*) FROM call)
      <> (SELECT coalesce(sum(last_call - first_call + 1), 0) FROM run WHERE kind = 'calls');

SELECT printf('block %d of the index of calls belongs to no run', block)
FROM (SELECT DISTINCT block FROM _call_index)
WHERE NOT EXISTS (SELECT 1 FROM call WHERE id BETWEEN block << 13 AND (block << 13) + 8191);

-- name: total
-- How many calls there are to check.
SELECT coalesce(sum(last_call - first_call + 1), 0) FROM run WHERE kind = 'calls';

-- name: runs
-- Each run, and whether it has single calls.
SELECT id, kind = 'calls' FROM run ORDER BY id;

-- name: run
-- What must hold of the run ?1, beside its calls. Each query describes its faults, and may take
-- those before it for granted. `calls` below says why json_valid is asked twice.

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

-- For each function, the stored totals minus those computed from table cost must be zero.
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

-- The same for each file and library, which counts only the calls from outside it.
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

-- name: new_tables
-- What must hold of the tables that a file of format 1 does not have.
SELECT printf('block %d has a pack, and belongs to no run', block)
FROM (SELECT DISTINCT id >> 32 AS block FROM _pack UNION ALL SELECT last_call >> 13 FROM _stripe)
WHERE NOT EXISTS (SELECT 1 FROM call WHERE id BETWEEN block << 13 AND (block << 13) + 8191);

SELECT printf('there are samples of run %d, which is not a run of stacks with times', run)
FROM (SELECT DISTINCT run FROM _sample)
WHERE run NOT IN (SELECT id FROM run WHERE kind <> 'graph' AND origin IS NOT NULL);

-- name: samples
-- What must hold of the samples of the run ?1, once its costs are checked.
SELECT printf('a sample of thread %d lies outside the run, or lasts beyond the next', thread)
FROM _sample AS sample JOIN run ON run.id = sample.run
WHERE run.id = ?1
  AND (time BETWEEN 0 AND duration
       AND (lasts = 0
            OR lasts = 1 AND self BETWEEN 1 AND duration - time
               AND NOT EXISTS (SELECT 1 FROM _sample AS next
                               WHERE (next.run, next.metric, next.thread)
                                     = (?1, sample.metric, sample.thread)
                                 AND next.time BETWEEN sample.time AND sample.time + sample.self - 1
                                 AND (next.time > sample.time OR next.position > sample.position))))
      IS NOT TRUE;

-- Each row of table cost has samples that add up to it, and each sample has such a row.
SELECT printf('the samples of path %d do not add up to its cost', path)
FROM (SELECT metric, thread, path, coalesce(attrs, '{}') AS attrs,
             coalesce(frame_attrs, '{}') AS frame_attrs, self, NULL AS cost
      FROM _sample
      WHERE run = ?1
      UNION ALL
      SELECT metric, thread, path, attrs, frame_attrs, NULL, iif(calls IS NULL, self, NULL)
      FROM run
      CROSS JOIN metric ON metric.run = run.id
      CROSS JOIN cost ON cost.run = run.id AND cost.metric = metric.id
      WHERE run.id = ?1
        AND iif(kind = 'calls',
                metric.name NOT IN ('wall', 'net', 'cpu')
                  AND EXISTS (SELECT 1 FROM _sample WHERE run = ?1),
                origin IS NOT NULL))
GROUP BY metric, thread, path, attrs, frame_attrs
HAVING (sum(self) = sum(cost)) IS NOT TRUE;

-- name: invariant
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

-- name: threads
-- The threads of the run ?1 in order of their calls, with the run's own bounds. One that has only
-- samples is left out.
SELECT thread.id, thread.first_call, thread.last_call, run.first_call, run.last_call, run.duration
FROM thread JOIN run ON run.id = thread.run
WHERE run.id = ?1
  AND (coalesce(thread.first_call, thread.last_call) IS NOT NULL
       OR EXISTS (SELECT 1 FROM metric CROSS JOIN cost ON cost.run = ?1 AND cost.metric = metric.id
                  WHERE metric.run = ?1 AND metric.name IN ('wall', 'net', 'cpu')
                    AND cost.thread = thread.id))
ORDER BY thread.first_call, thread.last_call;

-- name: path
SELECT parent, function FROM path WHERE id = ?1;

-- name: costs
-- The costs of the thread ?2 in the run ?1, each after 0 for wall, 1 for cpu or 2 for net.
SELECT (metric.name = 'cpu') + 2 * (metric.name = 'net'), cost.path, cost.calls, cost.self
FROM metric
CROSS JOIN cost ON cost.run = ?1 AND cost.metric = metric.id AND cost.thread = ?2
WHERE metric.run = ?1 AND metric.name IN ('wall', 'net', 'cpu');

-- name: index
-- The rows of the index of calls for the block ?1.
SELECT function, first, last, gaps FROM _call_index WHERE block = ?1;

-- name: attributes
-- The keys of the run ?1, less the lines of any samples beside its calls.
SELECT function, key, count, numeric FROM attribute WHERE run = ?1
UNION ALL
SELECT function, 'line', -1, -1
FROM cost JOIN path ON path.id = cost.path
WHERE run = ?1 AND frame_attrs <> '{}';
