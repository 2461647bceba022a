-- Reading the functions, paths, costs and attribute keys of runs.

-- name: run_functions
-- The functions of run ?1, some more than once. The rollups lack those only on async lanes.
SELECT function FROM _function_total WHERE run = ?1
UNION ALL
SELECT path.function
FROM thread
CROSS JOIN cost ON cost.run = ?1 AND cost.metric = (SELECT min(id) FROM metric WHERE run = ?1)
               AND cost.thread = thread.id
CROSS JOIN path ON path.id = cost.path
WHERE thread.run = ?1 AND thread.async;

-- name: functions_from
SELECT id, name, file, line, library FROM function WHERE id >= ?1 ORDER BY id;

-- name: paths_from
SELECT id, parent, function FROM path WHERE id >= ?1 ORDER BY id;

-- name: costs
SELECT path, calls, self FROM cost WHERE run = ?1 AND metric = ?2 AND thread = ?3;

-- name: samples
SELECT path, calls, self, attrs, frame_attrs
FROM cost
WHERE run = ?1 AND metric = ?2 AND thread = ?3;

-- name: samples_in_window
-- As `samples`, for the times from ?4 up to ?5. The range starts at the last time that is not after
-- ?4, since a sample of that time may last into the window.
SELECT path, NULL, sum(iif(lasts, min(time + self, ?5) - max(time, ?4), self)), attrs, frame_attrs
FROM _sample
WHERE run = ?1 AND metric = ?2 AND thread = ?3 AND time < ?5
  AND time >= coalesce((SELECT max(time) FROM _sample
                        WHERE run = ?1 AND metric = ?2 AND thread = ?3 AND time <= ?4), ?4)
  AND iif(lasts, time + self > ?4, time >= ?4)
GROUP BY path, attrs, frame_attrs;

-- name: keys
SELECT key, function, count, numeric FROM attribute WHERE run = ?1 ORDER BY key;

-- name: key_holders
-- The functions that have key ?2 in run ?1: as a value, or as an object with keys of its own.
SELECT function, count, numeric FROM attribute WHERE run = ?1 AND key = ?2
UNION ALL
SELECT function, count, 0 FROM attribute WHERE run = ?1 AND key >= ?2 || '.' AND key < ?2 || '/';

-- name: numeric_key
-- Each spelling of key ?2 that is ever a number in run ?1, how often it is, and the run's calls.
SELECT key, sum(numeric), run.first_call, run.last_call
FROM attribute
JOIN run ON run.id = attribute.run
WHERE attribute.run = ?1 AND key = ?2 COLLATE NOCASE AND numeric
GROUP BY key;
