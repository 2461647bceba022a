INSERT OR FAIL INTO _call_index(block, function, first, last, gaps) VALUES (?, ?, ?, ?, ?)
