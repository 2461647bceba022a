SELECT max(id) FROM metric;
