SELECT path, self FROM call WHERE id > ?1 ORDER BY id;
