SELECT calls IS NOT NULL FROM cost WHERE run = ?1 AND metric = ?2 LIMIT 1;
