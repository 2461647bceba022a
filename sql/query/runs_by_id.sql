-- Ids are compared as text, so that a run named "1.0" is not taken for run 1.
SELECT id, kind FROM run WHERE ?1 = 'all'
UNION ALL
SELECT id, kind FROM run WHERE id = ?1 AND CAST(id AS TEXT) = ?1
ORDER BY id;
