SELECT thread.run, thread.id, thread.first_call, thread.last_call
FROM call
JOIN thread ON thread.id = call.thread
WHERE call.id = ?1;
