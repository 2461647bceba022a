INSERT OR FAIL INTO cost(run, metric, thread, path, attrs, frame_attrs, calls, self)
VALUES (?, ?, ?, ?, ?, ?, ?, ?)
