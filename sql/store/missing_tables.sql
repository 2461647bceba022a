-- A view under one of these names could run without end.
SELECT count(*)
FROM (VALUES ('run'), ('source'), ('repair'), ('metric'), ('thread'), ('function'), ('path'),
             ('closure'), ('cost'), ('call'), ('_call_index'), ('_call_sequence'), ('attribute'),
             ('_function_total'), ('_group_total'), ('vertex'), ('edge'))
WHERE column1 NOT IN (SELECT name FROM main.sqlite_schema WHERE type = 'table' AND rootpage > 0)
