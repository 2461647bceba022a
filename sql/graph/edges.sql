SELECT caller, caller_context, callee, callee_context, calls, self, total, summed
FROM edge
WHERE run = ? AND metric = ? AND thread = ?;
