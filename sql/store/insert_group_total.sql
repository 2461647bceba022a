INSERT OR FAIL INTO _group_total(run, metric, level, name, calls, self, total, estimated)
VALUES (?, ?, ?, ?, ?, ?, ?, ?)
