-- What `diff` and `history` read of each run.

-- name: ending
-- How run ?1 ended, as its repairs show it: why it is surely incomplete, or NULL; whether calls were
-- left open; and whether a trace lacks its closing bracket. Many producers do both as a matter of
-- course, but the recorder leaves calls open only if the program died.
WITH open(what) AS (
  SELECT what FROM repair WHERE run = ?1 AND what GLOB 'call still open at the end:*')
SELECT coalesce(
         (SELECT min(substr(what, 1, instr(what, ': ') - 1))
          FROM repair
          WHERE run = ?1 AND (what GLOB 'program that failed*' OR what GLOB '* that ends early*'
                              OR what GLOB 'recording that stopped early*')),
         (SELECT 'program that crashed' FROM open, source WHERE run = ?1 AND format = 'recorder')),
       EXISTS (SELECT 1 FROM open),
       EXISTS (SELECT 1 FROM repair
               WHERE run = ?1 AND what GLOB 'trace without its closing bracket:*');

-- name: group_rollup
-- The total in run ?1 and metric ?2 of the file or library (?3) that is named ?4.
SELECT total, estimated
FROM _group_total
WHERE run = ?1 AND metric = ?2 AND level = ?3 AND name = ?4;

-- name: rollups
-- The flat profile of run ?1 in metric ?2, for the functions whose ids are in the JSON array ?3.
SELECT function, calls, self, total, estimated
FROM _function_total
WHERE run = ?1 AND metric = ?2 AND function IN (SELECT value FROM json_each(?3));

-- name: run
-- What a comparison shows of run ?1.
SELECT id, name, imported, json(labels) FROM run WHERE id = ?1;

-- name: run_rollup
-- The calls and costs of all of run ?1 in metric ?2.
SELECT sum(calls), sum(self), (SELECT total FROM metric WHERE id = ?2)
FROM _function_total
WHERE run = ?1 AND metric = ?2;
