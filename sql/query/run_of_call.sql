SELECT thread.run, thread.id FROM call JOIN thread ON thread.id = call.thread WHERE call.id = ?1;
