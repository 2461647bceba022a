SELECT id || ' (' || name || ')' FROM run ORDER BY id DESC;
