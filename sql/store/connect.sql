PRAGMA cell_size_check = ON;
