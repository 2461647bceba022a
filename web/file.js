/* The report's source: the profile that the page carries. */
"use strict";
/* exported FileSource */

const ALL_ESTIMATED = Mark.ESTIMATED | Mark.SELF_ESTIMATED | Mark.CALLS_ESTIMATED;

/* The options of `report` that choose no calls, or that the page's own controls replace. */
const PRESENTING_OPTIONS = ["--min", "--depth", "--limit", "--base", "--by", "--metric"];

/** One metric of the profile at one level, ready to be shown. */
class Layer {
  /** @param {Level} level */
  constructor(level) {
    const registry = new Frames();
    this.level = level;
    this.frames = level.frames.map(([name, file, line, library]) =>
      registry.of({ name, file, line, library }),
    );
    this.flat = this.treeOf(level.flat);
    this.tree = this.treeOf(level.tree);
    /** @type {Map<Frame | null, TreeNode[]>} In a call graph, the edges into each listed frame. */
    this.callers = new Map();
    let edges = [];
    for (const row of level.edges) {
      const node = this.nodeOf(null, row);
      if (row[0]) edges.push(node);
      else {
        this.callers.set(node.frame, edges);
        edges = [];
      }
    }
  }

  /**
   * @param {TreeNode | null} parent
   * @param {Row} row
   */
  nodeOf(parent, [, frame, calls, self, total, marks, before = null]) {
    const node = new TreeNode(parent, this.frames[frame] ?? null);
    return node.set({ calls, self, total, marks, before });
  }

  /** @param {Row[]} [rows] */
  treeOf(rows = []) {
    return treeOf(
      rows,
      ([depth]) => depth,
      (parent, row) => this.nodeOf(parent, row),
    );
  }

  /**
   * The picked frame's number, or -1.
   * @param {State} state
   */
  find({ pick, qualifier }) {
    return this.frames.findIndex(
      (frame) => frame.name === pick && (!qualifier || frame.qualifier === qualifier),
    );
  }

  /**
   * A frame's direct callers or callees in a call graph.
   * @param {number} index
   * @param {"subtree" | "callers"} kind
   */
  direct(index, kind) {
    const own = this.frames[index];
    if (kind === "callers") return this.callers.get(own) ?? [];
    return [...this.callers].flatMap(([callee, edges]) =>
      edges
        .filter(({ frame }) => frame === own)
        .map((edge) => new TreeNode(null, callee).set(edge)),
    );
  }

  /**
   * @param {Work} work
   * @param {number} index
   * @param {"subtree" | "callers"} kind
   */
  branches(work, index, kind) {
    const { level } = this;
    const frame = this.frames[index];
    const regroup = kind === "subtree" ? subtreeOf : callersOf;
    const known = this.flat.children.find((node) => node.frame === frame);
    if (!known && level.changes) {
      const old = this.treeOf(level.changes.tree);
      walk(
        old,
        (node) =>
          !!node.set({ ...node, calls: null, self: null, total: node.before, before: null }),
      );
      work.addNote("This has gone, so the figures are the old side's.");
      return regroup(old, frame, level.changes.tree.some(([, at]) => at < 0) ? ALL_ESTIMATED : 0);
    }
    const rows = level.branches[index]?.[kind];
    const marks = level.whole ? 0 : ALL_ESTIMATED;
    const root = rows?.length ? this.treeOf(rows) : regroup(this.tree, frame, marks);
    if (known && !rows?.length) makeUp(root, known, marks);
    setDirect(root, this.direct(index, kind));
    const command = `profdb ${kind === "subtree" ? "tree" : "callers"}`;
    if (!level.tree.length) work.addNote("There is no tree to show.");
    else if (marks && !rows?.length)
      work.addNote(`Estimated from the flame graph. Ask \`${command}\` for its own figures.`);
    return root;
  }
}

/** @implements {Source} */
class FileSource {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    /** @type {Map<Level, Layer>} */
    this.layers = new Map();
  }

  /** @param {State} state */
  open({ metric: wanted, by }) {
    const { metrics } = this.profile;
    const { name, unit, total, levels } = metrics.find((m) => m.name === wanted) ?? metrics[0];
    const level = levels.find((each) => each.name === by) ?? levels[0];
    const layer = this.layers.get(level) ?? new Layer(level);
    this.layers.set(level, layer);
    return { metric: name, unit, total, level, layer };
  }

  /** @type {Source["flat"]} */
  async flat(work, state) {
    const { layer, level, total, ...measure } = this.open(state);
    const root = state.compares ? layer.treeOf(level.changes?.flat) : layer.flat;
    for (const note of this.profile.notes) work.addNote(note);
    return { ...measure, root: Object.assign(root, { total, before: null }) };
  }

  /** @type {Source["tree"]} */
  async tree(work, state, kind) {
    const { layer, level, ...measure } = this.open(state);
    if (kind === "flame") return { ...measure, root: layer.tree };
    if (kind === "selection-callers") return { ...measure, root: layer.treeOf(level.callers) };
    if (kind === "changes") return { ...measure, root: layer.treeOf(level.changes?.tree) };
    if (kind === "callers" && this.profile.selector !== null)
      work.addNote("Callers within the selection. The flame graph can show the selection's own.");
    const index = layer.find(state);
    return { ...measure, root: index < 0 ? layer.treeOf() : layer.branches(work, index, kind) };
  }

  /**
   * Where the tree was cut, the flat table and a call graph's edges bound what it hides.
   * @type {Source["matches"]}
   */
  async matches(work, state, flat) {
    const { layer, level, total: whole } = this.open(state);
    const matches = matcherOf(state.search);
    const { seen, cut } = matchingCost(layer.tree, matches);
    const isListed = layer.frames.some(matches);
    const hasAllNames = level.whole || !hasOthers(layer.flat);
    if (!isListed && hasAllNames && !hasOthers(flat.root)) return null;
    if (level.whole && isListed) return { least: seen, most: seen, whole };
    const rows = layer.flat.children.filter(({ frame }) => frame && matches(frame));
    const sum = (/** @type {"self" | "total"} */ figure) =>
      rows.reduce((so, row) => so + (row[figure] ?? 0), 0);
    /* The tree of a call graph is an estimate, and so no bound. */
    const bounds = level.edges.length
      ? matchingGraphCost(layer.flat.children, layer.callers, matches)
      : { least: seen, most: level.tree.length ? seen + cut : Infinity, estimated: false };
    const least = rows.reduce(
      (so, row) => Math.max(so, row.total ?? 0),
      Math.max(bounds.least, sum("self")),
    );
    const most = Math.max(least, Math.min(bounds.most, sum("total"), whole ?? Infinity));
    if (!hasAllNames || !isListed || least < most) work.addCommand(this.searchCommand(state));
    if (!isListed) return null;
    return { ...bounds, least, most: hasAllNames ? most : null, whole };
  }

  /**
   * The command whose total is a search's exact sum.
   * @param {State} state
   */
  searchCommand(state) {
    const { database, selector, options, metrics } = this.profile;
    const presents = (/** @type {number} */ index) => PRESENTING_OPTIONS.includes(options[index]);
    const words = [
      database,
      `${state.by}~${quoted(globOf(state.search.trim(), true))}`,
      ...(selector ? ["--under", selector] : []),
      ...options.filter((_, index) => !presents(index) && !presents(index - 1)),
      ...(metrics.length > 1 || options.includes("--metric")
        ? ["--metric", this.open(state).metric]
        : []),
      ...(state.by === "function" ? [] : ["--by", state.by]),
    ];
    return ["profdb", "top", ...words].map(shellWord).join(" ");
  }

  /** @type {Source["histogram"]} */
  async histogram(_, state) {
    const { layer, level } = this.open(state);
    const { first = 0, max = 0, counts = [] } = level.histograms[layer.find(state)] ?? {};
    return counts.map((calls, index) => {
      const [low, high = max + 1] = this.profile.buckets.slice(first + index, first + index + 2);
      return { low, high, calls };
    });
  }

  /** @param {State} state */
  breakdowns(state) {
    const { layer, level } = this.open(state);
    return level.breakdowns[layer.find(state)] ?? [];
  }

  /** @type {Source["keys"]} */
  async keys(_, state) {
    return this.breakdowns(state).map(({ key }) => ({ name: key, calls: null, numeric: 0 }));
  }

  /** @type {Source["breakdown"]} */
  async breakdown(work, state, wanted) {
    const { rows = [], notes = [] } =
      this.breakdowns(state).find((b) => b.key === wanted.name) ?? {};
    for (const note of notes) work.addNote(note);
    return {
      unit: this.open(state).unit,
      rows: rows.map(([name, marks, calls, self, total, min, mean, p50, p95, p99, max]) => {
        return { name, others: marks > 0, calls, self, total, min, mean, p50, p95, p99, max };
      }),
    };
  }
}
