SELECT parent, function FROM path WHERE id = ?1;
