-- The lanes of run ?1, each with whether it is the thread ?2.
SELECT id, first_call, last_call, async,
       CASE WHEN ?2 IS NULL THEN NOT async
            WHEN async THEN ?2 = 'async'
            ELSE name IS ?2 OR CAST(tid AS TEXT) IS ?2 END
FROM thread
WHERE run = ?1
ORDER BY first_call, id;
