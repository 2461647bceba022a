/* What the page's parts give each other. null is "not recorded". */

type Cost = number | null;
type LevelName = "function" | "file" | "library";
type TreeKind = "flame" | "subtree" | "callers" | "selection-callers" | "changes";
type View = TreeKind | "timeline" | "history";
type Tab = "subtree" | "callers" | "parameters" | "calls";

/** All that is chosen, which the address holds. An empty text stands for the default. */
interface State {
  /* The selection, as the command's options of these names. Times are in nanoseconds. */
  selector: string;
  under: string[];
  exclude: string[];
  hide: string[];
  run: string;
  thread: string;
  metric: string;
  sum: string;
  from: string;
  to: string;
  by: LevelName;

  view: View;
  /** Not in the address: the page sets it in the view "changes", once both sides are known. */
  compares?: boolean;
  /** The flame graph's frames from a root down to the one that fills the width. */
  zoom: string[];
  /** The times that the timeline shows, as "FROM-TO". */
  span: string;
  /** The old side of a comparison of runs, or else the two sides of one of selections. */
  base: string;
  old: string;
  new: string;

  /** The name whose details are shown, and a condition that tells it from others of that name. */
  pick: string;
  qualifier: string;
  /** Not in the address: the page sets it when the selection has no call of the pick. */
  pickIsOutside?: boolean;
  tab: Tab;
  key: string;
  /** The id of the call whose backtrace is shown. */
  call: string;

  search: string;
  /** A column of the flat table, after a "+" if it rises. */
  sort: string;
  large: "" | "picture" | "details";
  theme: "" | "light" | "dark";
}

/** A report and its options, by the names that the server takes. Empty ones are left out. */
interface Question {
  report: string;
  options: Record<string, string | string[] | number | true>;
}

/** What the command prints with `--format json`. docs/reports.md has the columns. */
interface Answer<AnswerRow> {
  metric: string;
  unit: string;
  total: Cost;
  old_total?: Cost;
  rows: AnswerRow[];
  notes: string[];
}

interface NamedRow {
  name: string;
  file?: string | null;
  line?: number | null;
  library?: string | null;
  others?: boolean | null;
}

interface CostRow extends NamedRow {
  depth?: number;
  calls: Cost;
  self: Cost;
  total: Cost;
  old_total?: Cost;
  estimated?: boolean;
  self_estimated?: boolean;
  calls_estimated?: boolean;
}

interface KeyRow extends NamedRow {
  calls: Cost;
  numeric: Cost;
}

interface ValueRow extends CostRow, Record<"min" | "mean" | "p50" | "p95" | "p99" | "max", Cost> {
  value?: unknown;
  low?: Cost;
  high?: Cost;
}

interface CallRow extends NamedRow {
  id: number;
  thread: string | null;
  start: number;
  duration: number;
  total: Cost;
  attrs: Record<string, unknown> | null;
}

interface TimelineRow extends Omit<CallRow, "thread"> {
  depth: number;
  calls: Cost;
  selected: boolean | null;
}

interface CauseRow {
  selector: string;
  calls: number;
  mean: Cost;
  rest_mean: Cost;
  excess: Cost;
  callee: string | null;
}

interface GrowthRow extends NamedRow {
  exponent: Cost;
  shape: number[] | null;
  low: Cost;
  high: Cost;
}

interface RunRow extends CostRow {
  id: number;
  kind: "calls" | "stacks" | "graph";
  imported: string;
  duration: Cost;
  metrics: string;
  labels: Record<string, string>;
}

interface ThreadRow {
  run: number;
  name: string | null;
  tid: Cost;
  process: string | null;
  pid: Cost;
  lanes: number;
  calls: Cost;
}

/** A tree or, as the root's children, a flat table. */
interface Costs {
  root: TreeNode;
  metric: string;
  unit: string;
}

/** The calls whose duration is at least `low` and below `high`. */
interface Bucket {
  low: number;
  high: number;
  calls: number;
}

/** What the frames that a search finds cost together. */
interface Matches {
  least: number;
  /** Null if names that the source does not list may match too. */
  most: Cost;
  /** What they are a share of. */
  whole: Cost;
  estimated?: boolean;
  /** Their cost on the old side, in a comparison of runs. */
  before?: Cost;
  /** Their rows, if the flat table was cut and may lack some. */
  rows?: TreeNode[];
}

/** A function, file or library, as the address names it. */
interface FrameName {
  name: string;
  qualifier: string;
}

/** Where the figures come from: the server, or the profile that a report carries. */
interface Source {
  /** It has both sides if the state `compares`. */
  flat(request: Work, state: State): Promise<Costs>;
  /** It may leave out what is below `min` of the zoomed frame, and beside it. */
  tree(request: Work, state: State, kind: TreeKind, cut: TreeCut): Promise<Costs>;
  /** Null if no name that the source knows of matches. */
  matches(request: Work, state: State, flat: Costs): Promise<Matches | null>;
  /* The rest are about the picked function. */
  histogram(request: Work, state: State): Promise<Bucket[]>;
  keys(request: Work, state: State): Promise<KeyRow[]>;
  breakdown(request: Work, state: State, key: KeyRow): Promise<{ rows: ValueRow[]; unit: string }>;
}

interface TreeCut {
  zoom: string[];
  min: string;
  levels: number;
}

/** Changes the state. With `replacesEntry`, it adds no entry to the browser's history. */
type Go = (change: Partial<State>, replacesEntry?: boolean) => void;
