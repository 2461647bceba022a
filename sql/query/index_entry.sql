SELECT first, gaps FROM _call_index WHERE block = ?1 AND function = ?2;
