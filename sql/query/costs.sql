SELECT path, calls, self FROM cost WHERE run = ?1 AND metric = ?2 AND thread = ?3;
