INSERT OR FAIL INTO attribute(run, key, function, count, numeric) VALUES (?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET count = count + excluded.count, numeric = numeric + excluded.numeric
