INSERT INTO run(name, kind, imported, labels)
VALUES (?, ?, strftime('%Y-%m-%dT%H:%M:%SZ', 'now'), ?)
