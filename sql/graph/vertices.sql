SELECT function, context, root, calls, outermost, self, total
FROM vertex
WHERE run = ? AND metric = ? AND thread = ?;
