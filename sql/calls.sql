-- Reading single calls, and their index.

-- name: from
SELECT id, path, self, descendant_count, start, duration, cpu, self_cpu, parent_offset, attrs
FROM call
WHERE id >= ?1
ORDER BY id;

-- name: listed
-- The columns of calls_from.sql, for the ids ?1 + each offset in the JSON array ?2, in its order.
-- One run of this costs much less than a run of that for each id.
SELECT call.id, call.path, self, descendant_count, start, duration, cpu, self_cpu, NULL, attrs
FROM json_each(?2) AS listed
CROSS JOIN call ON call.id = ?1 + listed.value;

-- name: costs_from
-- The first columns of calls_from.sql: all that most calls in a scope are needed for.
SELECT id, path, self FROM call WHERE id >= ?1 ORDER BY id;

-- name: costs_after
SELECT path, self FROM call WHERE id > ?1 ORDER BY id;

-- name: lane
SELECT thread.run, thread.id, thread.first_call, thread.last_call
FROM call
JOIN thread ON thread.id = call.thread
WHERE call.id = ?1;

-- name: function_exists
SELECT 1 FROM function WHERE name = ?1 LIMIT 1;

-- name: index_block
SELECT first, gaps, function FROM _call_index WHERE block = ?1;

-- name: index_entry
SELECT first, gaps FROM _call_index WHERE block = ?1 AND function = ?2;
