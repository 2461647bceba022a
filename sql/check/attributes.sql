SELECT function, key, count, numeric FROM attribute WHERE run = ?1;
