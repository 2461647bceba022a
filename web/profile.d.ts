/* The profile that src/export/page.c puts in a report. The explorer's has only `database`. */

/** `frame` indexes Level.frames, or is -1 for what a cut left out. `marks` sums the values of Mark.
 * Only a comparison has `before`, the old side's total. */
type Row = [
  depth: number,
  frame: number,
  calls: Cost,
  self: Cost,
  total: Cost,
  marks: number,
  before?: Cost,
];

interface Profile {
  database: string;
  selector: string | null;
  /** The other options that chose the data, as they would be typed. */
  options: string[];
  /** The runs on the old side of the comparison, if there is one. */
  base: string | null;
  metrics: { name: string; unit: string; total: Cost; levels: Level[] }[];
  /** The one that the page opens on. */
  firstLevel: number;
  /** Where each bucket of a histogram starts, in nanoseconds. */
  buckets: number[];
  /** What the reports said, and what was cut. */
  notes: string[];
}

interface Level {
  name: LevelName;
  frames: [name: string, file?: string | null, line?: number | null, library?: string | null][];
  flat: Row[];
  /** In pre-order, as are the other trees. */
  tree: Row[];
  /** Whether `tree` determines every frame's subtree and callers. */
  whole: boolean;
  /** The callers of the selected calls, if there is a selector. */
  callers?: Row[];
  changes?: { flat: Row[]; tree: Row[] };
  /** By frame: answers that `tree` does not determine, for the costliest frames. Either may be empty. */
  branches: Record<number, { subtree: Row[]; callers: Row[] } | undefined>;
  /** In a call graph, each frame at depth 0, after its direct callers at depth 1. */
  edges: Row[];
  /** `first` is the bucket that counts[0] is for. */
  histograms: Record<number, { max: number; first: number; counts: number[] } | undefined>;
  breakdowns: Record<number, Breakdown[] | undefined>;
}

interface Breakdown {
  key: string;
  /** Rows for what was cut, and for the calls that lack the key, are marked OTHERS. */
  rows: [
    value: string,
    marks: number,
    calls: Cost,
    self: Cost,
    total: Cost,
    ...durations: Cost[],
  ][];
  notes: string[];
}
