-- The calls of the run ?1, and whether a damaged file gives any of their blocks to another run.
SELECT first_call, last_call,
       EXISTS (SELECT 1 FROM run AS other
               WHERE other.id <> run.id AND other.first_call >> 13 <= run.last_call >> 13
                 AND other.last_call >> 13 >= run.first_call >> 13)
FROM run
WHERE id = ?1;
