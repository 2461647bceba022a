-- Gives a file of format 1 the columns that format 2 added. They are described with their tables.
ALTER TABLE call ADD COLUMN net INTEGER;
ALTER TABLE call ADD COLUMN self_net INTEGER;
ALTER TABLE thread ADD COLUMN inherited INTEGER;
ALTER TABLE source ADD COLUMN calibration TEXT;
