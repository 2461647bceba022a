-- OR FAIL spares a statement journal, and leaving the id to SQLite spares a search for it.
INSERT OR FAIL INTO call(thread, path, parent_offset, descendant_count, start, duration, self,
                         cpu, self_cpu, attrs)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
