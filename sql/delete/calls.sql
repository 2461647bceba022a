-- Deletes up to ?3 calls from the start of the ids ?1 to ?2.
DELETE FROM call
WHERE id BETWEEN ?1 AND min(?2, (SELECT min(id) FROM call WHERE id >= ?1) + (?3 - 1));
