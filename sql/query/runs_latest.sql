-- Each runs_*.sql takes ?1, what was asked for, and gives runs oldest first.
SELECT id, kind FROM run WHERE ?1 IS NULL ORDER BY id DESC LIMIT 1;
