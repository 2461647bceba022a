-- The functions that have key ?2 in run ?1: as a value, or as an object with keys of its own.
SELECT function, count, numeric FROM attribute WHERE run = ?1 AND key = ?2
UNION ALL
SELECT function, count, 0 FROM attribute WHERE run = ?1 AND key >= ?2 || '.' AND key < ?2 || '/';
