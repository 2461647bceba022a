INSERT OR FAIL INTO _function_total(run, metric, function, calls, outermost, self, total, estimated)
VALUES (?, ?, ?, ?, ?, ?, ?, ?)
