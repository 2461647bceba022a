SELECT path, calls, self, attrs, frame_attrs
FROM cost
WHERE run = ?1 AND metric = ?2 AND thread = ?3;
