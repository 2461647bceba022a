CREATE VIEW calls(
  -- Calls with their names. Filter by id, run or thread.
  id, -- call.id
  run, -- run.id
  thread, -- thread.id
  parent, -- the caller's id; NULL for a root
  depth, -- calls above it: 0 for a root
  function, -- the function's name
  file, -- its source file; NULL if not recorded
  library, -- its library; NULL if not recorded
  start, -- ns since run.origin
  duration, -- ns of wall time
  self, -- duration less its children's
  cpu, -- ns of thread CPU time; NULL if not recorded
  self_cpu, -- cpu less that recorded beneath it; NULL if not recorded
  attrs -- JSON object; NULL if none
) AS
SELECT call.id, thread.run, thread.id, call.id - call.parent_offset, path.depth,
       function.name, function.file, function.library,
       call.start, call.duration, call.self, call.cpu, call.self_cpu, call.attrs
FROM call
JOIN thread ON thread.id = call.thread AND call.id BETWEEN thread.first_call AND thread.last_call
JOIN path ON path.id = call.path
JOIN function ON function.id = path.function;

CREATE VIEW descendants(
  -- Each call with itself and every call beneath it. Filter by call; to start from a descendant,
  -- use view ancestors.
  call, -- call.id
  descendant, -- the id of that call, or of one beneath it
  distance -- 0 for the call itself, 1 for the calls that it made directly
) AS
SELECT call.id, below.id, (SELECT depth FROM path WHERE id = below.path) - path.depth
FROM call
JOIN path ON path.id = call.path
JOIN call AS below ON below.id BETWEEN call.id AND call.id + call.descendant_count;

CREATE VIEW ancestors(
  -- Each call with itself and every call above it. Filter by call; to start from an ancestor,
  -- use view descendants.
  call, -- call.id
  ancestor, -- the id of that call, or of one above it
  distance -- 0 for the call itself, 1 for its caller
) AS
SELECT call.id, above.id,
       (SELECT depth FROM path WHERE id = call.path)
       - (SELECT depth FROM path WHERE id = above.path)
FROM call
JOIN call AS above ON above.id IN (
  -- Correlated, because SQLite pushes no filter into a recursive query at the top of a view.
  WITH RECURSIVE chain(id) AS (
    SELECT call.id
    UNION ALL
    SELECT link.id - link.parent_offset
    FROM chain JOIN call AS link ON link.id = chain.id
    WHERE link.parent_offset > 0)
  SELECT id FROM chain);

CREATE VIEW path_ancestors(
  -- The full closure of path, with the recursive frames that table closure leaves out. Filter by
  -- path.
  path, -- path.id
  ancestor, -- the id of that stack, or of one that it begins with
  distance -- frames between them: 0 where they are the same
) AS
SELECT path.id, above.id, path.depth - above.depth
FROM path
JOIN path AS above ON above.id IN (
  WITH RECURSIVE chain(id) AS (
    SELECT path.id
    UNION ALL
    SELECT link.parent
    FROM chain JOIN path AS link ON link.id = chain.id
    WHERE link.parent < link.id)
  SELECT id FROM chain);

CREATE VIEW totals(
  -- The flat profile of a run of any kind, async lanes left out. Filter by run.
  run, -- run.id
  metric, -- the metric's name
  function, -- the function's name
  file, -- its source file; NULL if not recorded
  library, -- its library; NULL if not recorded
  calls, -- NULL if not recorded
  self, -- in the metric's unit; NULL if not recorded
  total, -- cost in and beneath it, recursion counted once; NULL if not recorded
  estimated -- 1 where the input does not determine total, as in some runs of kind 'graph'
) AS
SELECT metric.run, metric.name, function.name, function.file, function.library,
       rollup.calls, rollup.self, rollup.total, rollup.estimated
FROM metric
JOIN _function_total AS rollup ON rollup.run = metric.run AND rollup.metric = metric.id
JOIN function ON function.id = rollup.function;

CREATE VIEW file_totals(
  -- The flat profile by file. These totals are not sums of view totals, whose functions lie
  -- beneath one another. Filter by run.
  run, -- run.id
  metric, -- the metric's name
  file, -- NULL gathers the functions that have none
  calls, -- entries from outside the file; NULL if not recorded
  self, -- in the metric's unit; NULL if not recorded
  total, -- cost with the file anywhere on the stack; NULL if not recorded
  estimated -- 1 where the input does not determine total, as in some runs of kind 'graph'
) AS
SELECT metric.run, metric.name, nullif(rollup.name, ''),
       rollup.calls, rollup.self, rollup.total, rollup.estimated
FROM metric
JOIN _group_total AS rollup ON rollup.run = metric.run AND rollup.metric = metric.id
WHERE rollup.level = 'file';

CREATE VIEW library_totals(
  -- The flat profile by library. These totals are not sums of view totals, whose functions lie
  -- beneath one another. Filter by run.
  run, -- run.id
  metric, -- the metric's name
  library, -- NULL gathers the functions that have none
  calls, -- entries from outside the library; NULL if not recorded
  self, -- in the metric's unit; NULL if not recorded
  total, -- cost with the library anywhere on the stack; NULL if not recorded
  estimated -- 1 where the input does not determine total, as in some runs of kind 'graph'
) AS
SELECT metric.run, metric.name, nullif(rollup.name, ''),
       rollup.calls, rollup.self, rollup.total, rollup.estimated
FROM metric
JOIN _group_total AS rollup ON rollup.run = metric.run AND rollup.metric = metric.id
WHERE rollup.level = 'library';
