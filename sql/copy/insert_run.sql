-- The labels ?5 are added to the run's own.
INSERT INTO run(name, kind, imported, labels, origin, duration, first_call, last_call)
VALUES (?1, ?2, ?3, json_patch(?4, ?5), ?6, ?7, ?8, ?9);
