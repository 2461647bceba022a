-- Opening a file, then storing a new run: its own rows, functions and paths, calls, and costs.

-- name: connect
-- Makes SQLite notice a damaged page when it reads it.
PRAGMA cell_size_check = ON;

-- name: create
-- Larger pages make imports faster, and reports that visit scattered calls slower.
PRAGMA page_size = 8192;
BEGIN;
-- So that deleting a run gives its space back. This takes the write lock, and writes the first
-- page, which on its own would be a file that is not ours.
PRAGMA auto_vacuum = FULL;

-- name: missing_tables
-- Counts the tables of format ?1 that are absent, or are not real tables.
-- A view under one of these names could make a query run for ever.
SELECT count(*)
FROM (VALUES ('run', 1), ('source', 1), ('repair', 1), ('metric', 1), ('thread', 1),
             ('function', 1), ('path', 1), ('closure', 1), ('cost', 1), ('call', 1),
             ('_call_index', 1), ('_call_sequence', 1), ('attribute', 1), ('_function_total', 1),
             ('_group_total', 1), ('vertex', 1), ('edge', 1),
             ('_stripe', 2), ('_pack', 2), ('_sample', 2))
WHERE column2 <= ?1
  AND column1 NOT IN (SELECT name FROM main.sqlite_schema WHERE type = 'table' AND rootpage > 0)

-- name: taken_names
-- What a user has put in a file of format 1 under a name that format 2 needs. SQLite ignores the
-- case of names, and keeps those of triggers apart.
SELECT type, name
FROM main.sqlite_schema
WHERE name COLLATE NOCASE IN ('_stripe', '_pack', '_sample') AND type <> 'trigger'

-- name: insert_run
INSERT INTO run(name, kind, imported, labels)
VALUES (?, ?, strftime('%Y-%m-%dT%H:%M:%SZ', 'now'), ?)

-- name: insert_source
INSERT INTO source(run, position, path, format, calibration) VALUES (?, ?, ?, ?, ?)

-- name: insert_repair
INSERT INTO repair(run, what, count, routine) VALUES (?, ?, ?, ?)

-- name: last_metric
SELECT max(id) FROM metric;

-- name: insert_metric
INSERT INTO metric(id, run, name, unit, total) VALUES (?, ?, ?, ?, ?)

-- name: last_thread
SELECT max(id) FROM thread;

-- name: insert_thread
INSERT INTO thread(id, run, source, pid, tid, name, process, lane, async, first_call, last_call,
                   inherited)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)

-- name: find_function
-- IS, because file, line and library may be NULL.
SELECT id FROM function WHERE name = ? AND file IS ? AND line IS ? AND library IS ?

-- name: insert_function
-- Here and below, OR FAIL spares SQLite a statement journal. A failure undoes the whole import.
INSERT OR FAIL INTO function(name, file, line, library) VALUES (?, ?, ?, ?)

-- name: last_path
SELECT max(id) FROM path;

-- name: find_path
SELECT id FROM path WHERE parent IS ? AND function = ?

-- name: insert_path
INSERT OR FAIL INTO path(id, parent, function, depth) VALUES (?, ?, ?, ?)

-- name: insert_closure
INSERT OR FAIL INTO closure(ancestor, descendant, distance) VALUES (?, ?, ?)

-- name: next_block
-- The first block of call ids that no run, present or deleted, has used.
SELECT next_block FROM _call_sequence;

-- name: last_call
SELECT max(id) FROM call;

-- name: insert_calls
-- _new_calls is a virtual table over a batch in memory. :id is NULL but for a run's first call,
-- which spares a search for each row. With every column given in order, SQLite builds it in place.
INSERT OR FAIL INTO call
SELECT :id, :thread, path, parent_offset, descendant_count, start, duration, self, NULL, NULL,
       attrs, NULL, NULL
FROM _new_calls

-- name: insert_calls_in_full
-- As insert_calls, for a run that has CPU times or net times.
INSERT OR FAIL INTO call
SELECT :id, :thread, path, parent_offset, descendant_count, start, duration, self, cpu, self_cpu,
       attrs, net, self_net
FROM _new_calls

-- name: finish_call
-- Completes a call that was still open when its row was inserted.
UPDATE OR FAIL call
SET descendant_count = ?, duration = ?, self = ?, cpu = ?, self_cpu = ?, net = ?, self_net = ?,
    attrs = coalesce(?, attrs)
WHERE id = ?

-- name: insert_call_index
INSERT OR FAIL INTO _call_index(block, function, first, last, gaps) VALUES (?, ?, ?, ?, ?)

-- name: set_next_block
UPDATE _call_sequence SET next_block = ?

-- name: set_run_calls
UPDATE run SET origin = ?, duration = ?, first_call = ?, last_call = ? WHERE id = ?

-- name: insert_cost
INSERT OR FAIL INTO cost(run, metric, thread, path, attrs, frame_attrs, calls, self)
VALUES (?, ?, ?, ?, ?, ?, ?, ?)

-- name: insert_sample
INSERT OR FAIL INTO _sample(run, metric, thread, time, position, path, self, lasts, attrs,
                            frame_attrs)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)

-- name: set_run_times
-- Calls beside the samples may have set a later end.
UPDATE run SET origin = ?, duration = max(?, coalesce(duration, 0)) WHERE id = ?

-- name: add_attribute
-- One function's counts of a key may arrive in several parts, which add up.
INSERT OR FAIL INTO attribute(run, key, function, count, numeric) VALUES (?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET count = count + excluded.count, numeric = numeric + excluded.numeric

-- name: insert_function_total
INSERT OR FAIL INTO _function_total(run, metric, function, calls, outermost, self, total, estimated)
VALUES (?, ?, ?, ?, ?, ?, ?, ?)

-- name: insert_group_total
INSERT OR FAIL INTO _group_total(run, metric, level, name, calls, self, total, estimated)
VALUES (?, ?, ?, ?, ?, ?, ?, ?)
