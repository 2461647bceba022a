-- As insert_calls.sql.
INSERT OR FAIL INTO call
SELECT :id, :thread, path, parent_offset, descendant_count, start, duration, self, cpu, self_cpu,
       attrs
FROM _new_calls
