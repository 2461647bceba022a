CREATE TABLE _sample(
  -- The single samples of a run whose samples all have times. They add up to table cost.
  run INTEGER NOT NULL REFERENCES run, -- the run
  metric INTEGER NOT NULL REFERENCES metric, -- what is measured
  thread INTEGER NOT NULL REFERENCES thread, -- where
  time INTEGER NOT NULL, -- ns since run.origin
  position INTEGER NOT NULL, -- its place among those of the same time, from 0
  path INTEGER NOT NULL REFERENCES path, -- the stack
  self INTEGER NOT NULL, -- its cost, in the metric's unit
  lasts INTEGER NOT NULL, -- 0 for an instant; 1 if it lasts `self` ns, and ends by the next row's time
  attrs TEXT, -- as in table cost; NULL if none
  frame_attrs TEXT, -- as in table cost; NULL if none
  PRIMARY KEY (run, metric, thread, time, position)
) STRICT, WITHOUT ROWID;
