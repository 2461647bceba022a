SELECT max(id) FROM thread;
