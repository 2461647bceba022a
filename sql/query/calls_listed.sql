-- The columns of calls_from.sql, for the ids ?1 + each offset in the JSON array ?2, in its order.
-- One run of this costs much less than a run of that for each id.
SELECT call.id, call.path, self, descendant_count, start, duration, cpu, self_cpu, NULL, attrs
FROM json_each(?2) AS listed
CROSS JOIN call ON call.id = ?1 + listed.value;
