UPDATE _call_sequence SET next_block = ?
