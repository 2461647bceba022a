CREATE TABLE vertex(
  -- What a run of kind 'graph' records of each function. Sum over context for the whole function.
  run INTEGER NOT NULL REFERENCES run, -- the run
  metric INTEGER NOT NULL REFERENCES metric, -- what is measured
  thread INTEGER NOT NULL REFERENCES thread, -- where
  function INTEGER NOT NULL REFERENCES function, -- the function
  context INTEGER NOT NULL, -- numbers the parts that the input keeps apart, as f and f'2; else 0
  root INTEGER, -- 1 if some calls have no recorded caller; NULL in a flat profile, which has none
  calls INTEGER, -- NULL if not recorded
  outermost INTEGER, -- calls with no call of the same function above them; NULL if not recorded
  self INTEGER, -- in the metric's unit; NULL if not recorded
  total INTEGER, -- cost in and beneath the outermost calls; NULL if not recorded
  PRIMARY KEY (run, metric, thread, function, context)
) STRICT, WITHOUT ROWID;

CREATE TABLE edge(
  -- What a run of kind 'graph' records of each caller and callee.
  run INTEGER NOT NULL REFERENCES run, -- the run
  metric INTEGER NOT NULL REFERENCES metric, -- what is measured
  thread INTEGER NOT NULL REFERENCES thread, -- where
  caller INTEGER NOT NULL REFERENCES function, -- who called
  caller_context INTEGER NOT NULL, -- its vertex.context
  callee INTEGER NOT NULL REFERENCES function, -- whom
  callee_context INTEGER NOT NULL, -- its vertex.context
  calls INTEGER, -- NULL if not recorded
  self INTEGER, -- the callee's own cost in those calls; NULL if not recorded
  total INTEGER, -- cost in and beneath those calls, recursion counted once; NULL if not recorded
  summed INTEGER, -- the same, but calls that nest each count in full; NULL if not recorded
  PRIMARY KEY (run, metric, thread, caller, caller_context, callee, callee_context)
) STRICT, WITHOUT ROWID;
