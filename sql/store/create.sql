-- Larger pages make imports faster, and reports that visit scattered calls slower.
PRAGMA page_size = 8192;
-- So that deleting a run gives its space back.
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
