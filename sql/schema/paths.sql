CREATE TABLE function(
  -- One row for each distinct name, file, line and library, shared by all runs.
  id INTEGER PRIMARY KEY, -- unique in the file
  name TEXT NOT NULL, -- without any file and line that the producer packed into it
  file TEXT, -- source file; NULL if not recorded
  line INTEGER, -- line of the definition; NULL if not recorded
  library TEXT -- binary, module or trace event category; NULL if not recorded
) STRICT;
CREATE INDEX _function_by_name ON function(name, file, line, library);

CREATE TABLE path(
  -- One row for each distinct stack, shared by all runs.
  id INTEGER PRIMARY KEY, -- always greater than its parent's
  parent INTEGER REFERENCES path, -- the stack without its innermost frame; NULL for a root
  function INTEGER NOT NULL REFERENCES function, -- the innermost frame
  depth INTEGER NOT NULL -- frames above the innermost: 0 for a root
) STRICT;
CREATE UNIQUE INDEX _path_by_parent ON path(parent, function);

CREATE TABLE closure(
  -- The closure of path, with one row for each distinct function on the descendant's stack: its
  -- outermost frame. A SUM of cost.self by the ancestor's function so counts recursion once.
  ancestor INTEGER NOT NULL REFERENCES path, -- the stack that ends in that frame
  descendant INTEGER NOT NULL REFERENCES path, -- the whole stack
  distance INTEGER NOT NULL, -- frames between them: 0 where they are the same
  PRIMARY KEY (descendant, ancestor)
) STRICT, WITHOUT ROWID;

CREATE TABLE cost(
  -- What was spent in each stack, in runs of kind 'calls' and 'stacks'. A stack that only leads
  -- to others may have no row.
  run INTEGER NOT NULL REFERENCES run, -- the run
  metric INTEGER NOT NULL REFERENCES metric, -- what is measured
  thread INTEGER NOT NULL REFERENCES thread, -- where; join it to leave out async lanes
  path INTEGER NOT NULL REFERENCES path, -- the stack
  attrs TEXT NOT NULL, -- JSON object: the samples' labels, true of every frame; '{}' if none
  frame_attrs TEXT NOT NULL, -- JSON object from a depth to that frame's attributes; '{}' if none
  calls INTEGER, -- calls that had this stack; NULL if not recorded
  self INTEGER, -- cost in the innermost frame, in the metric's unit; NULL if not recorded
  PRIMARY KEY (run, metric, thread, path, attrs, frame_attrs)
) STRICT, WITHOUT ROWID;
