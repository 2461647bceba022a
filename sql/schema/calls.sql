CREATE TABLE call(
  -- One row a call, numbered in pre-order, thread by thread, so that a subtree is one range of
  -- ids. View calls adds the names.
  id INTEGER PRIMARY KEY, -- never reused
  thread INTEGER NOT NULL REFERENCES thread, -- where it ran
  path INTEGER NOT NULL REFERENCES path, -- its stack, which gives its function and depth
  parent_offset INTEGER, -- its caller is id - parent_offset; NULL for a root
  descendant_count INTEGER NOT NULL, -- the calls beneath it are id + 1 to id + descendant_count
  start INTEGER NOT NULL, -- ns since run.origin
  duration INTEGER NOT NULL, -- ns of wall time
  self INTEGER NOT NULL, -- duration less its children's
  cpu INTEGER, -- ns of thread CPU time; NULL if not recorded
  self_cpu INTEGER, -- cpu less that recorded beneath it; NULL if not recorded
  attrs TEXT, -- JSON object of parameters, return value and labels; NULL if none
  net INTEGER, -- duration less the recorder's own time, an estimate; NULL if that is not known
  self_net INTEGER -- net less its children's; NULL likewise
) STRICT;

CREATE TABLE _call_index(
  -- Where each function's calls are, at a tenth of the size of an SQL index. A block is 8,192
  -- ids, and belongs to one run: every run starts at id 1 of a fresh block.
  block INTEGER NOT NULL, -- call.id >> 13
  function INTEGER NOT NULL REFERENCES function, -- a function called in that block
  first INTEGER NOT NULL, -- its first call there, as call.id & 8191
  last INTEGER NOT NULL, -- its last call there, likewise
  gaps BLOB NOT NULL, -- from each of those calls to the next, as LEB128 numbers
  PRIMARY KEY (block, function)
) STRICT, WITHOUT ROWID;

CREATE TABLE _call_sequence(
  -- One row, which keeps the ids of deleted calls out of use.
  next_block INTEGER NOT NULL -- the first block that no run has used
) STRICT;
INSERT INTO _call_sequence VALUES (0);

CREATE TABLE attribute(
  -- The attribute keys that each function has in a run. In a run of kind 'stacks', a sample's
  -- labels are listed under the function that it ends in.
  run INTEGER NOT NULL REFERENCES run, -- the run
  key TEXT NOT NULL, -- nested objects are flattened with dots: request.url
  function INTEGER NOT NULL REFERENCES function, -- the function
  count INTEGER NOT NULL, -- its calls, or distinct samples, that have the key
  numeric INTEGER NOT NULL, -- how many of those values read as numbers
  PRIMARY KEY (run, key, function)
) STRICT, WITHOUT ROWID;
