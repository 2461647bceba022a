CREATE TABLE vertex(
  -- What a run of kind 'graph' records of each function.
  run INTEGER NOT NULL REFERENCES run, -- the run
  metric INTEGER NOT NULL REFERENCES metric, -- what is measured
  thread INTEGER NOT NULL REFERENCES thread, -- where
  function INTEGER NOT NULL REFERENCES function, -- the function
  calls INTEGER, -- NULL if not recorded
  outermost INTEGER, -- calls with no call of the same function above them; NULL if not recorded
  self INTEGER, -- in the metric's unit; NULL if not recorded
  total INTEGER, -- cost in and beneath it, recursion counted once; NULL if not recorded
  PRIMARY KEY (run, metric, thread, function)
) STRICT, WITHOUT ROWID;

CREATE TABLE edge(
  -- What a run of kind 'graph' records of each caller and callee.
  run INTEGER NOT NULL REFERENCES run, -- the run
  metric INTEGER NOT NULL REFERENCES metric, -- what is measured
  thread INTEGER NOT NULL REFERENCES thread, -- where
  caller INTEGER NOT NULL REFERENCES function, -- who called
  callee INTEGER NOT NULL REFERENCES function, -- whom
  calls INTEGER, -- NULL if not recorded
  self INTEGER, -- the callee's own cost in those calls; NULL if not recorded
  total INTEGER, -- cost in and beneath those calls; NULL if not recorded
  PRIMARY KEY (run, metric, thread, caller, callee)
) STRICT, WITHOUT ROWID;
