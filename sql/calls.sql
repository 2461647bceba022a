-- Reading single calls.

-- name: from
-- Format 1 lacks the last columns.
SELECT *
FROM call
WHERE id >= ?1
ORDER BY id;

-- name: visit
-- Hands the calls ?1 to ?2 to store/stored_calls.c. The last column comes first, so that SQLite
-- parses a row's header in one go. json_valid also gives 0 when it runs out of memory, so it is
-- asked again, about a copy whose making would report that.
SELECT 1
FROM main.call
WHERE id BETWEEN ?1 AND ?2
  AND _profdb_take_call(
        ?3,
        CASE WHEN attrs IS NULL OR (attrs GLOB '{*' AND (json_valid(attrs) OR json_valid(attrs || '')))
             THEN 1 END,
        attrs, self_cpu, cpu, self, duration, start, descendant_count, parent_offset, path, thread,
        id, net, self_net)
ORDER BY id;

-- name: visit_without_net
-- The same for a file of format 1.
SELECT 1
FROM main.call
WHERE id BETWEEN ?1 AND ?2
  AND _profdb_take_call(
        ?3,
        CASE WHEN attrs IS NULL OR (attrs GLOB '{*' AND (json_valid(attrs) OR json_valid(attrs || '')))
             THEN 1 END,
        attrs, self_cpu, cpu, self, duration, start, descendant_count, parent_offset, path, thread,
        id, NULL, NULL)
ORDER BY id;

-- name: lane
SELECT thread.run, thread.id, thread.first_call, thread.last_call
FROM call
JOIN thread ON thread.id = call.thread
WHERE call.id = ?1;

-- name: function_exists
SELECT 1 FROM function WHERE name = ?1 LIMIT 1;
