-- OR FAIL spares a statement journal, and a NULL id a search. With every column given in order,
-- SQLite builds each row in place.
INSERT OR FAIL INTO call
SELECT :id, :thread, path, parent_offset, descendant_count, start, duration, self, NULL, NULL, attrs
FROM _new_calls
