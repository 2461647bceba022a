-- The total in run ?1 and metric ?2 of the file or library (?3) that is named ?4.
SELECT total, estimated
FROM _group_total
WHERE run = ?1 AND metric = ?2 AND level = ?3 AND name = ?4;
