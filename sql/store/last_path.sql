SELECT max(id) FROM path;
