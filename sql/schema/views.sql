-- In these views, a range that repeats an equality lets SQLite follow a join the other way, a
-- unary plus keeps it from doing so, and likelihood() says that subtrees are mostly small.

CREATE VIEW calls(
  -- Calls with their names. Filter by id, parent, thread or run. A filter by function reads every
  -- call of the run, which view calls_by_function avoids.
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
SELECT call.id, thread.run, thread.id, caller.id, path.depth,
       function.name, function.file, function.library,
       call.start, call.duration, call.self, call.cpu, call.self_cpu, call.attrs
FROM call
JOIN path ON path.id = +call.path
JOIN function ON function.id = +path.function
JOIN thread ON thread.id = +call.thread AND call.id BETWEEN thread.first_call AND thread.last_call
LEFT JOIN call AS caller ON caller.id = call.id - call.parent_offset
  AND likelihood(call.id > caller.id, 0.004)
  AND likelihood(call.id <= caller.id + caller.descendant_count, 0.004);

CREATE VIEW calls_by_function(
  -- The rows and columns of view calls, found through the index of calls. Filtered by function,
  -- file or library, it costs little more than its answer; any other use is slow.
  id, run, thread, parent, depth, function, file, library, start, duration, self, cpu, self_cpu,
  attrs
) AS
SELECT +call.id, run.id, +call.thread, call.id - call.parent_offset,
       (SELECT depth FROM path WHERE id = call.path),
       function.name, function.file, function.library,
       call.start, call.duration, call.self, call.cpu, call.self_cpu, call.attrs
FROM function
JOIN run
JOIN _call_index AS entry ON entry.function = function.id AND entry.block IN (
  WITH RECURSIVE blocks(number) AS (
    SELECT run.first_call >> 13
    UNION ALL
    SELECT (SELECT min(block) FROM _call_index WHERE block > number)
    FROM blocks
    WHERE number < run.last_call >> 13)
  SELECT number FROM blocks)
JOIN call ON call.id IN (
  -- A gap is one byte, or two if the first has its top bit set. unicode() reads only the bytes
  -- without that bit, so the others are read by their hexadecimal digits.
  WITH RECURSIVE found(id, at) AS (
    SELECT (entry.block << 13) + entry.first, 1
    UNION ALL
    SELECT id + iif(substr(gaps, at, 1) < x'80', unicode(substr(gaps, at, 1)),
                    instr('123456789ABCDEF', substr(hex(substr(gaps, at, 1)), 2))
                    + instr('9ABCDEF', substr(hex(substr(gaps, at, 1)), 1, 1)) * 16
                    + unicode(substr(gaps, at + 1, 1)) * 128),
           at + iif(substr(gaps, at, 1) < x'80', 1, 2)
    FROM found
    WHERE at <= length(gaps))
  SELECT id FROM found);

CREATE VIEW descendants(
  -- Each call with itself and every call beneath it. Filter by call; to start from a descendant,
  -- use view ancestors.
  call, -- call.id
  descendant, -- the id of that call, or of one beneath it
  distance -- 0 for the call itself, 1 for the calls that it made directly
) AS
SELECT call.id, below.id,
       (SELECT depth FROM path WHERE id = below.path)
       - (SELECT depth FROM path WHERE id = call.path)
FROM call
JOIN call AS below ON likelihood(below.id >= call.id, 0.004)
  AND likelihood(below.id <= call.id + call.descendant_count, 0.004);

CREATE VIEW ancestors(
  -- Each call with itself and every call above it. Filter by call; to start from an ancestor,
  -- use view descendants.
  call, -- call.id
  ancestor, -- the id of that call, or of one above it
  distance -- 0 for the call itself, 1 for its caller
) AS
SELECT call.id, +above.id,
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
    WHERE link.id - link.parent_offset < link.id)
  SELECT id FROM chain);

CREATE VIEW path_ancestors(
  -- The full closure of path, with the recursive frames that table closure leaves out. Filter by
  -- path.
  path, -- path.id
  ancestor, -- the id of that stack, or of one that it begins with
  distance -- frames between them: 0 where they are the same
) AS
SELECT path.id, +above.id, path.depth - above.depth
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

-- The planner takes a table that it knows nothing of to have a million rows, which suits all but
-- this one. Fuller statistics mislead it into indexing table call for the sake of a GROUP BY.
ANALYZE sqlite_schema;
INSERT INTO sqlite_stat1(tbl, idx, stat) VALUES ('run', NULL, '2');
ANALYZE sqlite_schema;
