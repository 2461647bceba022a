UPDATE run SET origin = ?, duration = ?, first_call = ?, last_call = ? WHERE id = ?
