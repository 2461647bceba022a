SELECT id, path, self, descendant_count, start, duration, cpu, self_cpu, parent_offset, attrs
FROM call
WHERE id >= ?1
ORDER BY id;
