INSERT OR FAIL INTO closure(ancestor, descendant, distance) VALUES (?, ?, ?)
