SELECT first, gaps, function FROM _call_index WHERE block = ?1;
