SELECT id, name, file, line, library FROM function WHERE id >= ?1 ORDER BY id;
