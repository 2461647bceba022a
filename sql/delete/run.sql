-- Deletes all of the run ?1 but its calls.
DELETE FROM _call_index
WHERE block BETWEEN (SELECT first_call >> 13 FROM run WHERE id = ?1)
                AND (SELECT last_call >> 13 FROM run WHERE id = ?1);
DELETE FROM _function_total WHERE run = ?1;
DELETE FROM _group_total WHERE run = ?1;
DELETE FROM attribute WHERE run = ?1;
DELETE FROM cost WHERE run = ?1;
DELETE FROM edge WHERE run = ?1;
DELETE FROM vertex WHERE run = ?1;
DELETE FROM thread WHERE run = ?1;
DELETE FROM metric WHERE run = ?1;
DELETE FROM repair WHERE run = ?1;
DELETE FROM source WHERE run = ?1;
DELETE FROM run WHERE id = ?1;
