SELECT CAST(pid AS TEXT), CAST(tid AS TEXT), name, process, lane FROM thread WHERE id = ?1
