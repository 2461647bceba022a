SELECT id, parent, function FROM path ORDER BY id;
