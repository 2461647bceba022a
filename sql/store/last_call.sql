SELECT max(id) FROM call;
