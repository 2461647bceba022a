CREATE TABLE _function_total(
  -- The flat profile of each run, async lanes left out. View totals adds the names.
  run INTEGER NOT NULL REFERENCES run, -- the run
  metric INTEGER NOT NULL REFERENCES metric, -- what is measured
  function INTEGER NOT NULL REFERENCES function, -- the function
  calls INTEGER, -- NULL if not recorded
  outermost INTEGER, -- calls with no call of the same function above them; NULL if not recorded
  self INTEGER, -- in the metric's unit; NULL if not recorded
  total INTEGER, -- cost in and beneath it, recursion counted once; NULL if not recorded
  estimated INTEGER NOT NULL, -- 1 where the input does not determine total
  PRIMARY KEY (run, metric, function)
) STRICT, WITHOUT ROWID;

CREATE TABLE _group_total(
  -- The same by file and by library. Views file_totals and library_totals show it.
  run INTEGER NOT NULL REFERENCES run, -- the run
  metric INTEGER NOT NULL REFERENCES metric, -- what is measured
  level TEXT NOT NULL, -- 'file' or 'library'
  name TEXT NOT NULL, -- the file or library; '' gathers the functions that have none
  calls INTEGER, -- entries from outside the group; NULL if not recorded
  self INTEGER, -- in the metric's unit; NULL if not recorded
  total INTEGER, -- cost with the group anywhere on the stack; NULL if not recorded
  estimated INTEGER NOT NULL, -- 1 where the input does not determine total
  PRIMARY KEY (run, metric, level, name)
) STRICT, WITHOUT ROWID;
