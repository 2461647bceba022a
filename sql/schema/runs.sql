CREATE TABLE run(
  -- One import.
  id INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused
  name TEXT NOT NULL, -- given at import, or the first file's name
  kind TEXT NOT NULL, -- what the input records: 'calls', 'stacks' or 'graph'
  imported TEXT NOT NULL, -- when, in UTC, as ISO 8601
  labels TEXT NOT NULL, -- JSON object of strings
  origin INTEGER, -- ns on the input's clock of the run's first event; NULL if it has no times
  duration INTEGER, -- ns from the origin to the end of the last call or sample; NULL likewise
  first_call INTEGER, -- its calls are the ids first_call to last_call; NULL unless 'calls'
  last_call INTEGER, -- NULL unless 'calls'
  CHECK (kind IN ('calls', 'stacks', 'graph'))
) STRICT;

CREATE TABLE source(
  -- A file that a run was read from. A run streamed through the C API has none.
  run INTEGER NOT NULL REFERENCES run, -- the run
  position INTEGER NOT NULL, -- its place among the run's files, from 1
  path TEXT NOT NULL, -- as it was given; '-' is standard input
  format TEXT NOT NULL, -- as --input-format spells it
  calibration TEXT, -- JSON object of what recording cost, in ns; NULL if that is not known
  PRIMARY KEY (run, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE repair(
  -- A kind of thing in a run's input that was mended or left out.
  run INTEGER NOT NULL REFERENCES run, -- the run
  what TEXT NOT NULL, -- what was found, and what was done
  count INTEGER NOT NULL, -- how many times
  routine INTEGER NOT NULL, -- 1 for valid input that is not a call, which --strict allows
  PRIMARY KEY (run, what)
) STRICT, WITHOUT ROWID;

CREATE TABLE metric(
  -- Something that a run measures.
  id INTEGER PRIMARY KEY, -- a run's lowest is its default
  run INTEGER NOT NULL REFERENCES run, -- the run
  name TEXT NOT NULL, -- 'wall', 'net', 'cpu', 'samples', or the input's own name
  unit TEXT NOT NULL, -- of its costs: 'ns', 'bytes', 'count', or the input's own word
  total INTEGER, -- cost of the whole run, async lanes left out; NULL if not recorded
  UNIQUE (run, name)
) STRICT;

CREATE TABLE thread(
  -- One lane of properly nested calls or stacks: a thread of one source file, or a lane beside it.
  id INTEGER PRIMARY KEY, -- unique in the file
  run INTEGER NOT NULL REFERENCES run, -- the run
  source INTEGER, -- source.position; NULL in a run without files
  pid ANY, -- the process, as an integer or as text; NULL if not recorded
  tid ANY, -- the thread, likewise; NULL if not recorded, and on async lanes
  name TEXT, -- the thread's name; NULL if not recorded
  process TEXT, -- the process's name; NULL if not recorded
  lane INTEGER NOT NULL, -- 0 for the thread itself, from 1 for events that overlap others
  async INTEGER NOT NULL, -- 1 for a lane of async spans, which reports and totals leave out
  first_call INTEGER, -- its calls are the ids first_call to last_call; NULL if it has none
  last_call INTEGER, -- NULL likewise
  inherited INTEGER -- how many first calls began before a fork, and are not counted; NULL if none
) STRICT;
CREATE INDEX _thread_by_run ON thread(run);
