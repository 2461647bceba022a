-- Finding runs, and describing their metrics and threads.

-- name: by_id
SELECT id, kind FROM run WHERE id BETWEEN ?1 AND ?2 ORDER BY id;

-- name: by_name
SELECT id, kind FROM run WHERE name = ?1 ORDER BY id;

-- name: by_label
SELECT id, kind
FROM run
WHERE EXISTS (SELECT 1 FROM json_each(run.labels) WHERE key || '=' || value = ?1)
ORDER BY id;

-- name: latest
-- The latest ?2 runs whose ids are at most ?1.
SELECT * FROM (SELECT id, kind FROM run WHERE id <= ?1 ORDER BY id DESC LIMIT ?2) ORDER BY id;

-- name: choices
SELECT id || ' (' || name || ')' FROM run ORDER BY id DESC;

-- name: list
-- Run ?1, or every run if that is NULL, with the total of its first metric.
SELECT run.id, run.name, run.kind, run.imported,
       run.last_call - run.first_call + 1,
       run.duration,
       (SELECT count(*)
        FROM (SELECT DISTINCT source, pid, tid, name
              FROM thread WHERE thread.run = run.id AND NOT async)),
       (SELECT group_concat(name, ', ')
        FROM (SELECT name FROM metric WHERE metric.run = run.id ORDER BY id)),
       first.unit, first.total,
       (SELECT coalesce(sum(count), 0) FROM repair WHERE repair.run = run.id AND NOT routine),
       json(run.labels),
       (SELECT json_group_array(json_object('path', path, 'format', format))
        FROM source WHERE source.run = run.id)
FROM run
LEFT JOIN metric AS first ON first.id = (SELECT min(id) FROM metric WHERE metric.run = run.id)
WHERE run.id BETWEEN coalesce(?1, 0) AND coalesce(?1, 0x7fffffffffffffff)
ORDER BY run.id;

-- name: metrics
SELECT name, id, unit FROM metric WHERE run = ?1 ORDER BY id;

-- name: counts_calls
SELECT calls IS NOT NULL FROM cost WHERE run = ?1 AND metric = ?2 LIMIT 1;

-- name: has_samples
-- Not for format 1.
SELECT EXISTS (SELECT 1 FROM _sample WHERE run = ?1);

-- name: lanes
-- The lanes of run ?1, each with whether it is the thread ?2. Format 1 lacks the last column.
SELECT id, first_call, last_call, async,
       CASE WHEN ?2 IS NULL THEN NOT async
            WHEN async THEN ?2 = 'async'
            ELSE name IS ?2 OR CAST(tid AS TEXT) IS ?2 END,
       *
FROM thread
WHERE run = ?1
ORDER BY first_call, id;

-- name: thread_choices
SELECT DISTINCT CASE WHEN async THEN 'async' ELSE coalesce(tid || ' (' || name || ')', tid, name) END
FROM thread
WHERE run = ?1 AND (async OR coalesce(tid, name) IS NOT NULL);

-- name: thread_name
SELECT CASE WHEN async THEN 'async' ELSE coalesce(name, CAST(tid AS TEXT)) END
FROM thread
WHERE id = ?1;

-- name: describe_thread
SELECT CAST(pid AS TEXT), CAST(tid AS TEXT), name, process, lane FROM thread WHERE id = ?1

-- name: thread_values
-- Each lane of run ?1, with its name as reports give it, its tid, and its file.
SELECT id, first_call, last_call,
       CASE WHEN async THEN 'async' ELSE coalesce(name, CAST(tid AS TEXT)) END, CAST(tid AS TEXT),
       (SELECT path FROM source WHERE source.run = ?1 AND position = thread.source)
FROM thread
WHERE run = ?1
ORDER BY first_call, id;

-- name: calls
SELECT first_call, last_call FROM run WHERE id = ?1 AND first_call IS NOT NULL;

-- name: duration
SELECT duration FROM run WHERE id = ?1;

-- name: threads
-- The threads of run ?1, each with the lanes beside it. All async lanes are one row.
SELECT run, iif(async, 'async', name), iif(async, NULL, tid), iif(async, NULL, process),
       iif(async, NULL, pid), count(*), sum(last_call - first_call + 1)
FROM thread
WHERE run = ?1
GROUP BY async, iif(async, NULL, source), iif(async, NULL, pid), iif(async, NULL, tid),
         iif(async, NULL, name)
ORDER BY async, min(id);

-- name: inherited
-- Not for format 1.
SELECT coalesce(inherited, 0) FROM thread WHERE id = ?1;

-- name: overhead
-- The wall time for which the run ?1 was not suspended, and how much of it was the recorder's.
SELECT wall.total - suspended, wall.total - suspended - net.total
FROM metric AS wall
JOIN metric AS net ON net.run = ?1 AND net.name = 'net'
JOIN (SELECT coalesce(sum(self), 0) AS suspended
      FROM totals
      WHERE run = ?1 AND metric = 'wall' AND function = '(suspended)' AND library IS NULL)
WHERE wall.run = ?1 AND wall.name = 'wall';

-- name: metrics_of_function
-- The metrics of the run ?1 in which the function ?2 has a cost.
SELECT metric.name
FROM metric
CROSS JOIN _function_total AS total ON (total.run, total.metric, total.function) = (?1, metric.id, ?2)
WHERE metric.run = ?1
ORDER BY metric.id;
