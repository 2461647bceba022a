INSERT OR FAIL INTO edge(run, metric, thread, caller, caller_context, callee, callee_context,
                         calls, self, total, summed)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
