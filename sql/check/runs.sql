SELECT id, kind = 'calls' FROM run ORDER BY id;
