-- Storing and reading call graphs.

-- name: edges
SELECT caller, caller_context, callee, callee_context, calls, self, total, summed
FROM edge
WHERE run = ? AND metric = ? AND thread = ?;

-- name: insert_edge
INSERT OR FAIL INTO edge(run, metric, thread, caller, caller_context, callee, callee_context,
                         calls, self, total, summed)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)

-- name: insert_vertex
INSERT OR FAIL INTO vertex(run, metric, thread, function, context, root, calls, outermost, self, total)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)

-- name: vertices
SELECT function, context, root, calls, outermost, self, total
FROM vertex
WHERE run = ? AND metric = ? AND thread = ?;
