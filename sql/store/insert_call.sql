INSERT OR FAIL INTO call(thread, path, parent_offset, descendant_count, start, duration, self,
                         cpu, self_cpu, attrs, id)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
