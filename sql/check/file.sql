-- What must hold of the file as a whole. Each query describes its faults, and may take those
-- before it for granted.

-- The references of calls are checked as they are walked, at less cost. A user's own tables may
-- well refer to deleted runs.
WITH ours(name) AS (
  VALUES ('source'), ('repair'), ('metric'), ('thread'), ('path'), ('closure'), ('cost'),
         ('attribute'), ('vertex'), ('edge'), ('_function_total'), ('_group_total'))
SELECT printf('a row of table %s refers to a %s that does not exist', name, fault.parent)
FROM ours, pragma_foreign_key_check(name) AS fault;

SELECT printf('function %d is stored twice', min(id))
FROM function
GROUP BY name, file, line, library
HAVING count(*) > 1;

SELECT printf('path %d does not lie one frame below an earlier path', path.id)
FROM path
LEFT JOIN path AS parent ON parent.id = path.parent
WHERE path.parent >= path.id OR path.depth <> coalesce(parent.depth + 1, 0);

SELECT printf('path %d is stored twice', min(id))
FROM path
WHERE parent IS NULL
GROUP BY function
HAVING count(*) > 1;

-- By induction: a path has the closure rows of its parent, one frame further off, and a row of its
-- own unless one of those has its function.
SELECT printf('the closure of path %d is wrong', id)
FROM (SELECT id, parent,
             NOT EXISTS (SELECT 1 FROM closure JOIN path AS above ON above.id = closure.ancestor
                         WHERE descendant = path.parent AND above.function = path.function)
               AS outermost
      FROM path) AS path
WHERE outermost <> EXISTS (SELECT 1 FROM closure
                           WHERE descendant = path.id AND ancestor = path.id AND distance = 0)
   OR (SELECT count(*) FROM closure WHERE descendant = path.id)
      <> (SELECT count(*) FROM closure WHERE descendant = path.parent) + outermost
   OR EXISTS (SELECT 1 FROM closure AS inherited
              WHERE descendant = path.parent AND NOT EXISTS (
                SELECT 1 FROM closure
                WHERE descendant = path.id AND ancestor = inherited.ancestor
                  AND distance = inherited.distance + 1));

SELECT 'the next call id is not recorded once'
WHERE (SELECT count(*) FROM _call_sequence WHERE next_block BETWEEN 0 AND 1 << 49) <> 1
   OR (SELECT count(*) FROM _call_sequence) <> 1;

SELECT printf('run %d has an impossible range of calls', id)
FROM (SELECT *, lag(last_call, 1, 0) OVER (ORDER BY first_call) AS previous
      FROM run
      WHERE kind = 'calls')
WHERE (first_call > previous AND first_call & 8191 = 1 AND last_call >= first_call - 1
       AND last_call >> 13 < (SELECT next_block FROM _call_sequence)) IS NOT TRUE;

SELECT 'the runs do not have as many calls as table call'
WHERE (SELECT count(*) FROM call)
      <> (SELECT coalesce(sum(last_call - first_call + 1), 0) FROM run WHERE kind = 'calls');

SELECT printf('block %d of the index of calls belongs to no run', block)
FROM (SELECT DISTINCT block FROM _call_index)
WHERE NOT EXISTS (SELECT 1 FROM call WHERE id BETWEEN block << 13 AND (block << 13) + 8191);
