SELECT id, name, file, line, library FROM function;
