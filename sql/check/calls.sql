SELECT id, thread, path, parent_offset, descendant_count, start, duration, self, cpu, self_cpu,
       attrs, attrs IS NULL OR (attrs GLOB '{*' AND json_valid(attrs))
FROM call
WHERE id BETWEEN ?1 AND ?2
ORDER BY id;
