-- How run ?1 ended, as its repairs show it: why it is surely incomplete, or NULL; and whether calls
-- were left open. Many producers leave some open, but the recorder only if the program died.
WITH open(what) AS (
  SELECT what FROM repair WHERE run = ?1 AND what GLOB 'call still open at the end:*')
SELECT coalesce(
         (SELECT min(substr(what, 1, instr(what, ': ') - 1))
          FROM repair
          WHERE run = ?1 AND (what GLOB 'program that failed*' OR what GLOB '* that ends early*'
                              OR what GLOB 'recording that stopped early*')),
         (SELECT 'program that crashed' FROM open, source WHERE run = ?1 AND format = 'recorder')),
       EXISTS (SELECT 1 FROM open);
