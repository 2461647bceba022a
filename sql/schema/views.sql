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

CREATE VIEW totals(
  -- The flat profile of a run of any kind, async lanes left out. Filter by run.
  run, -- run.id
  metric, -- the metric's name
  function, -- the function's name
  file, -- its source file; NULL if not recorded
  library, -- its library; NULL if not recorded
  calls, -- NULL if not recorded
  self, -- in the metric's unit; NULL if not recorded
  total -- cost in and beneath it, recursion counted once; NULL if not recorded
) AS
SELECT metric.run, metric.name, function.name, function.file, function.library,
       rollup.calls, rollup.self, rollup.total
FROM metric
JOIN _function_total AS rollup ON rollup.run = metric.run AND rollup.metric = metric.id
JOIN function ON function.id = rollup.function;
