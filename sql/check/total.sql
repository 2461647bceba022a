SELECT coalesce(sum(last_call - first_call + 1), 0) FROM run WHERE kind = 'calls';
