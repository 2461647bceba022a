-- Larger pages make imports faster, and reports that visit scattered calls slower.
PRAGMA page_size = 8192;
BEGIN;
-- So that deleting a run gives its space back. This takes the write lock, and writes the first
-- page, which on its own would be a file that is not ours.
PRAGMA auto_vacuum = FULL;
