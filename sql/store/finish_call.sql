UPDATE OR FAIL call
SET descendant_count = ?, duration = ?, self = ?, cpu = ?, self_cpu = ?, attrs = coalesce(?, attrs)
WHERE id = ?
