-- As text, so that a run named "1.0" is not taken for run 1.
SELECT id, kind FROM run WHERE id = ?1 AND CAST(id AS TEXT) = ?1;
