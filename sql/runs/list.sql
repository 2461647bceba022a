-- Run ?1, or every run if that is NULL, with the total of its first metric.
SELECT run.id, run.name, run.kind, run.imported,
       run.last_call - run.first_call + 1,
       run.duration,
       (SELECT count(*) FROM thread WHERE thread.run = run.id AND lane = 0 AND NOT async),
       (SELECT group_concat(name, ', ')
        FROM (SELECT name FROM metric WHERE metric.run = run.id ORDER BY id)),
       first.unit, first.total,
       (SELECT coalesce(sum(count), 0) FROM repair WHERE repair.run = run.id AND NOT routine),
       json(run.labels),
       (SELECT json_group_array(json_object('path', path, 'format', format))
        FROM source WHERE source.run = run.id)
FROM run
LEFT JOIN metric AS first ON first.id = (SELECT min(id) FROM metric WHERE metric.run = run.id)
WHERE run.id BETWEEN coalesce(?1, 0) AND coalesce(?1, 0x7fffffffffffffff)
ORDER BY run.id;
