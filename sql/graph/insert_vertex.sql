INSERT OR FAIL INTO vertex(run, metric, thread, function, context, root, calls, outermost, self, total)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
