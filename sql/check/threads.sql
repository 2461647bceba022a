-- The threads of the run ?1 in order of their calls, with the run's own bounds.
SELECT thread.id, thread.first_call, thread.last_call, run.first_call, run.last_call, run.duration
FROM thread JOIN run ON run.id = thread.run
WHERE run.id = ?1
ORDER BY thread.first_call, thread.last_call;
