-- Deletes the paths and functions that no run needs. The path of every call has a cost.
DELETE FROM path WHERE id NOT IN (
  WITH RECURSIVE used(id) AS (
    SELECT path FROM cost
    UNION
    SELECT path.parent FROM used JOIN path ON path.id = used.id WHERE path.parent IS NOT NULL)
  SELECT id FROM used);

DELETE FROM closure WHERE descendant NOT IN (SELECT id FROM path);

DELETE FROM function WHERE id NOT IN (
  SELECT function FROM path
  UNION SELECT function FROM vertex
  UNION SELECT caller FROM edge
  UNION SELECT callee FROM edge);
