-- What only recorded runs have. Format 1 lacks these columns.

-- name: inherited_in_run
SELECT coalesce(sum(inherited), 0) FROM thread WHERE run = ?1;

-- name: inherited_ids
-- The first and last id of each thread's inherited calls, in order.
SELECT first_call, first_call + inherited - 1
FROM thread
WHERE run = ?1 AND inherited > 0
ORDER BY first_call;

-- name: inherited_in_threads
-- One row for each of the query `threads` in runs.sql, in the same order.
SELECT coalesce(sum(inherited), 0)
FROM thread
WHERE run = ?1
GROUP BY async, iif(async, NULL, source), iif(async, NULL, pid), iif(async, NULL, tid),
         iif(async, NULL, name)
ORDER BY async, min(id);

-- name: cost_of_call
-- The ns that the recorder added to each call of the run ?1, if it recorded CPU time; else NULL.
SELECT avg(json_extract(calibration, '$.in_hook') + json_extract(calibration, '$.around_hook'))
FROM source
WHERE run = ?1 AND json_valid(calibration)
  AND EXISTS (SELECT 1 FROM metric WHERE run = ?1 AND name = 'cpu');
