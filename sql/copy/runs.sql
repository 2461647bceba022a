SELECT id, name, kind, imported, labels, origin, duration, first_call, last_call
FROM run
ORDER BY id;
