INSERT INTO thread(id, run, source, pid, tid, name, process, lane, async, first_call, last_call)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
