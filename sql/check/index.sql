SELECT function, first, last, gaps FROM _call_index WHERE block = ?1;
