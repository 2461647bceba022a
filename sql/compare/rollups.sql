-- The flat profile of run ?1 in metric ?2, for the functions whose ids are in the JSON array ?3.
SELECT function, calls, self, total, estimated
FROM _function_total
WHERE run = ?1 AND metric = ?2 AND function IN (SELECT value FROM json_each(?3));
