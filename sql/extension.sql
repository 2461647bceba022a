-- What the SQLite extension asks of its host.

-- name: options
-- Each option in the JSON object ?1, with a row for each value of a list. What is not an object
-- gives a key that is not text.
SELECT option.key, iif(option.type = 'array', item.atom, option.atom),
       option.type = 'object' OR item.type IN ('array', 'object') AS nested,
       option.type = 'array' AS listed
FROM json_each(iif(json_valid(?1), ?1, '0')) AS option
LEFT JOIN json_each(iif(option.type = 'array', option.value, '[]')) AS item;
