/* The report's source: the profile that the page carries. */
"use strict";
/* exported FileSource */

const ALL_ESTIMATED = Mark.ESTIMATED | Mark.SELF_ESTIMATED | Mark.CALLS_ESTIMATED;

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
    const nodes = [];
    let callee = -1;
    for (const row of [...this.level.edges].reverse()) {
      const [depth, frame] = row;
      if (!depth) callee = frame;
      else if (kind === "callers" && callee === index) nodes.push(this.nodeOf(null, row));
      else if (kind === "subtree" && frame === index && callee >= 0)
        nodes.push(Object.assign(this.nodeOf(null, row), { frame: this.frames[callee] }));
    }
    return nodes;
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
      work.notes.add("This has gone, so the figures are the old side's.");
      return regroup(old, frame, level.changes.tree.some(([, at]) => at < 0) ? ALL_ESTIMATED : 0);
    }
    const rows = level.branches[index]?.[kind];
    const marks = level.whole ? 0 : ALL_ESTIMATED;
    const root = rows?.length ? this.treeOf(rows) : regroup(this.tree, frame, marks);
    if (known && !rows?.length) makeUp(root, known, marks);
    setDirect(root, this.direct(index, kind));
    const command = `profdb ${kind === "subtree" ? "tree" : "callers"}`;
    if (!level.tree.length) work.notes.add("There is no tree to show.");
    else if (marks && !rows?.length)
      work.notes.add(`Estimated from the flame graph. Ask \`${command}\` for its own figures.`);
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
    const root = state.view === "changes" ? layer.treeOf(level.changes?.flat) : layer.flat;
    for (const note of this.profile.notes) work.notes.add(note);
    return { ...measure, root: Object.assign(root, { total, before: null }) };
  }

  /** @type {Source["tree"]} */
  async tree(work, state, kind) {
    const { layer, level, ...measure } = this.open(state);
    if (kind === "flame") return { ...measure, root: layer.tree };
    if (kind === "selection-callers") return { ...measure, root: layer.treeOf(level.callers) };
    if (kind === "changes") return { ...measure, root: layer.treeOf(level.changes?.tree) };
    if (kind === "callers" && this.profile.selector !== null)
      work.notes.add("Callers within the selection. The flame graph can show the selection's own.");
    const index = layer.find(state);
    return { ...measure, root: index < 0 ? layer.treeOf() : layer.branches(work, index, kind) };
  }

  /**
   * Where the tree was cut, the flat table bounds what it hides.
   * @type {Source["matches"]}
   */
  async matches(_, state) {
    const { layer, level, total } = this.open(state);
    const matches = matcherOf(state.search);
    const { seen, cut } = matchingCost(layer.tree, matches);
    if (level.whole) return [seen, seen];
    const rows = layer.flat.children.filter(({ frame }) => frame && matches(frame));
    const unlisted = layer.flat.children.find(({ frame }) => !frame)?.total ?? 0;
    const sum = (/** @type {"self" | "total"} */ figure) =>
      rows.reduce((so, row) => so + (row[figure] ?? 0), 0);
    const least = rows.reduce((so, row) => Math.max(so, row.total ?? 0), sum("self"));
    const most = Math.min(sum("total") + unlisted, total ?? Infinity);
    /* The tree of a call graph is an estimate, and so no bound. */
    if (level.edges.length || !level.tree.length) return [least, most];
    return [Math.max(least, seen), Math.min(most, seen + cut)];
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
    for (const note of notes) work.notes.add(note);
    return {
      unit: this.open(state).unit,
      rows: rows.map(([name, marks, calls, self, total, min, mean, p50, p95, p99, max]) => {
        return { name, others: marks > 0, calls, self, total, min, mean, p50, p95, p99, max };
      }),
    };
  }
}
