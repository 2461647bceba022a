-- Copying runs from another file. All but insert_run and column_count read that file.

-- name: functions
SELECT id, name, file, line, library FROM function;

-- name: paths
-- In order of id, so that each path comes after its parent.
SELECT id, parent, function FROM path ORDER BY id;

-- name: runs
SELECT id, name, kind, imported, labels, origin, duration, first_call, last_call
FROM run
ORDER BY id;

-- name: insert_run
-- The labels ?5 are added to the run's own.
INSERT INTO run(name, kind, imported, labels, origin, duration, first_call, last_call)
VALUES (?1, ?2, ?3, json_patch(?4, ?5), ?6, ?7, ?8, ?9);

-- name: rows
-- The rows of the run ?1, each after the name of its table.
SELECT 'source', * FROM source WHERE run = ?1;
SELECT 'repair', * FROM repair WHERE run = ?1;
SELECT 'metric', * FROM metric WHERE run = ?1 ORDER BY id;
SELECT 'thread', * FROM thread WHERE run = ?1 ORDER BY id;
SELECT 'cost', * FROM cost WHERE run = ?1;
SELECT 'attribute', * FROM attribute WHERE run = ?1;
SELECT 'vertex', * FROM vertex WHERE run = ?1;
SELECT 'edge', * FROM edge WHERE run = ?1;
SELECT '_function_total', * FROM _function_total WHERE run = ?1;
SELECT '_group_total', * FROM _group_total WHERE run = ?1;

SELECT 'call', call.*
FROM run JOIN call ON call.id BETWEEN first_call AND last_call
WHERE run.id = ?1;

SELECT '_call_index', _call_index.*
FROM run JOIN _call_index ON block BETWEEN first_call >> 13 AND last_call >> 13
WHERE run.id = ?1;

-- name: samples
-- As `rows`, for a table that a file of format 1 lacks.
SELECT '_sample', * FROM _sample WHERE run = ?1;

-- name: column_count
SELECT count(*) FROM pragma_table_info(?1, 'main');
