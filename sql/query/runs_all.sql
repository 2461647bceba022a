SELECT id, kind FROM run WHERE ?1 = 'all' ORDER BY id;
