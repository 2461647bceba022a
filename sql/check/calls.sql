-- json_valid also gives 0 when it runs out of memory, so it is asked again, about a copy whose
-- making would report that.
SELECT id, thread, path, parent_offset, descendant_count, start, duration, self, cpu, self_cpu,
       attrs, attrs IS NULL OR (attrs GLOB '{*' AND (json_valid(attrs) OR json_valid(attrs || '')))
FROM call
WHERE id BETWEEN ?1 AND ?2
ORDER BY id;
