SELECT next_block FROM _call_sequence;
