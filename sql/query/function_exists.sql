SELECT 1 FROM function WHERE name = ?1 LIMIT 1;
