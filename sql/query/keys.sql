SELECT key, function, count, numeric FROM attribute WHERE run = ?1 ORDER BY key;
