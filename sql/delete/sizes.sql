-- Roughly how many bytes each run takes, from its numbers of rows and the attributes of a thousand
-- of its calls. A path counts for the first run that has it. Only the proportions are used.
WITH RECURSIVE step(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM step WHERE n < 999),
runs AS (
  SELECT *, coalesce(max(last_path) OVER (ORDER BY id ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW),
                     0) + 1 AS first_path
  FROM (SELECT id, first_call, last_call - first_call + 1 AS calls,
               (SELECT max(path) FROM cost WHERE cost.run = run.id) AS last_path
        FROM run))
SELECT id,
       1000
       + coalesce(calls * (30 + (SELECT avg(coalesce(length(CAST(attrs AS BLOB)), 0))
                                 FROM step
                                 CROSS JOIN call ON call.id = first_call + n * 2654435761 % calls)),
                  0)
       + (SELECT total(30 + length(attrs)) FROM cost WHERE cost.run = runs.id)
       + 20 * (SELECT count(*) FROM closure WHERE descendant BETWEEN first_path AND last_path)
       + 50 * (SELECT count(*) FROM edge WHERE edge.run = runs.id)
FROM runs;
