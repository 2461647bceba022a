/* The flat table, which sorts and is searched, and the tree table, which folds. */
"use strict";
/* exported FlatTable, TreeTable, matcherOf, shareBar, NameColumn */

const LEVEL_TITLES = { function: "Function", file: "File", library: "Library" };

/**
 * @typedef {object} TableHost
 * @property {(frame: Frame | null) => boolean} isPicked
 * @property {(frame: Frame | null) => void} pick
 * @property {(frame: Frame | null, event: MouseEvent) => void} menu
 */

/**
 * @param {string} search
 * @returns {(frame: Frame) => boolean}
 */
function matcherOf(search) {
  const wanted = search.trim().toLowerCase();
  return ({ name }) => name.toLowerCase().includes(wanted);
}

/**
 * @param {Cost} part
 * @param {Cost} whole
 */
function shareBar(part, whole) {
  const share = element("span", "share", shareText(part, whole));
  share.style.setProperty("--share", `${whole ? (100 * (part ?? 0)) / whole : 0}%`);
  return share;
}

/**
 * @param {Costs} costs
 * @returns {Column<TreeNode>[]}
 */
function costColumns({ root, unit }) {
  /** @type {[string, "calls" | "self" | "total", number][]} */
  const figures = [
    ["Calls", "calls", Mark.CALLS_ESTIMATED],
    ["Self", "self", Mark.SELF_ESTIMATED],
    ["Total", "total", Mark.ESTIMATED],
  ];
  const measured = SCALES.has(unit) ? "number measured" : "number measured unscaled";
  return figures.map(([title, figure, mark]) => ({
    title,
    className: figure === "calls" ? "number minor" : measured,
    key: (node) => node[figure],
    fill({ [figure]: value, marks }, cell) {
      const estimated = marks & mark;
      cell.append(marked(figure === "calls" ? countText(value) : costText(value, unit), estimated));
      cell.title = countText(value) + (estimated ? " (an estimate)" : "");
      cell.classList.toggle("estimated", estimated !== 0);
      if (figure !== "calls") cell.append(shareBar(value, root.total));
    },
  }));
}

/**
 * @param {Costs} costs
 * @returns {Column<TreeNode>[]}
 */
function changeColumns({ unit }) {
  /** @param {TreeNode} node */
  const change = (node) => (node.total ?? 0) - (node.before ?? 0);
  /** @type {[string, (node: TreeNode) => Cost, (node: TreeNode) => string][]} */
  const figures = [
    ["Before", (node) => node.before, (node) => costText(node.before, unit)],
    ["After", (node) => node.total, (node) => costText(node.total, unit)],
    ["Growth", (node) => change(node) / (node.before || 1), (n) => growthText(n.before, n.total)],
    ["Change", change, (n) => changeText(n.before, n.total, unit)],
  ];
  return figures.map(([title, key, text], index) => ({
    title,
    className: index < 2 ? "number minor" : "number",
    key,
    fill(node, cell) {
      cell.textContent = marked(text(node), node.marks & Mark.ESTIMATED);
      if (index > 1 && change(node)) cell.classList.add(change(node) > 0 ? "more" : "less");
    },
  }));
}

/** The first column of both tables, which shortens each name to the room that its row leaves. */
class NameColumn {
  constructor() {
    this.className = "name";
    this.title = "";
    this.ruler = /** @type {CanvasRenderingContext2D} */ (element("canvas", "").getContext("2d"));
    this.room = 0;
    /** @type {(node: TreeNode) => number} */
    this.indent = () => 0;
  }

  /**
   * @template Item
   * @param {Grid<Item>} grid
   * @param {number} [column] counted from the end if it is negative
   */
  measure(grid, column = 0) {
    const { fontSize, fontFamily } = getComputedStyle(grid.table);
    this.ruler.font = `${fontSize} ${fontFamily}`;
    this.room = ([...grid.head.cells].at(column)?.clientWidth ?? 0) - 22;
  }

  /** @param {string} text */
  fits(text) {
    return this.ruler.measureText(text).width <= this.room;
  }

  /** @param {TreeNode} node */
  key(node) {
    return node.label;
  }

  /**
   * @param {TreeNode} node
   * @param {HTMLElement} cell
   */
  fill(node, cell) {
    const { frame, label } = node;
    const room = this.room - this.indent(node);
    const name = fitName(label, (text) => this.ruler.measureText(text).width <= room);
    cell.append(element("span", frame ? "label" : "others", name));
    if (frame && this.ruler.measureText(`${name}   ${frame.place(true)}`).width <= room)
      cell.append(element("span", "place", frame.place(true)));
    cell.title = `${label}\n${frame?.place() ?? ""}`.trim();
  }
}

class FlatTable {
  /**
   * @param {HTMLElement} scroller
   * @param {TableHost} host
   * @param {(sort: string) => void} onSort
   */
  constructor(scroller, host, onSort) {
    this.host = host;
    this.names = new NameColumn();
    this.order = { title: "", rising: false };
    /** @type {unknown[]} What the rows were last listed from. */
    this.inputs = [];
    /** @type {Grid<TreeNode>} */
    this.grid = new Grid(scroller, {
      choose: (node) => host.pick(node.frame),
      menu: (node, event) => host.menu(node.frame, event),
      prepare: () => this.names.measure(this.grid),
      decorate: (node, row) => (row.ariaSelected = String(host.isPicked(node.frame))),
      sort: ({ title, className }) => {
        const rising = title === this.order.title ? !this.order.rising : className === "name";
        onSort((rising ? "+" : "") + title.toLowerCase());
      },
    });
  }

  /**
   * @param {Costs} costs
   * @param {State} state
   * @param {boolean} compares
   */
  show(costs, { by, sort, search }, compares) {
    const inputs = [costs, sort, search];
    if (inputs.every((input, index) => input === this.inputs[index])) return;
    this.inputs = inputs;
    this.names.title = LEVEL_TITLES[by];
    /** @type {Column<TreeNode>[]} */
    const columns = [this.names, ...(compares ? changeColumns : costColumns)(costs)];
    const named = columns.find(({ title }) => title.toLowerCase() === sort.replace("+", ""));
    const column = named ?? columns[columns.length - 1];
    const rising = Boolean(named) && sort.startsWith("+");
    this.order = { title: column.title, rising };
    this.grid.setColumns(columns);
    for (const cell of this.grid.head.cells)
      cell.ariaSort =
        columns[cell.cellIndex] !== column ? null : rising ? "ascending" : "descending";
    const matches = matcherOf(search);
    const keyed = costs.root.children
      .filter(({ frame }) => (frame ? matches(frame) : !search.trim()))
      .map((node) => ({ node, key: column.key?.(node) ?? -Infinity }));
    keyed.sort(
      (a, b) =>
        +!a.node.frame - +!b.node.frame ||
        (+(a.key > b.key) - +(a.key < b.key)) * (rising ? 1 : -1),
    );
    this.grid.setItems(
      keyed.map(({ node }) => node),
      0,
    );
  }

  /** Brings the picked row into view. */
  reveal() {
    const index = this.grid.items.findIndex(({ frame }) => this.host.isPicked(frame));
    this.grid.moveTo(index < 0 ? this.grid.cursor : index);
  }

  /**
   * The frame that a search means: the one of just that name, or else the first that it finds.
   * @param {string} search
   */
  best(search) {
    const frames = this.grid.items.flatMap(({ frame }) => frame ?? []);
    const typed = search.trim();
    const own = (/** @type {string} */ name) => fitName(name, (text) => !/\([^…)]/.test(text));
    return (
      frames.find(({ name }) => name === typed) ??
      frames.find(({ name }) => name.toLowerCase() === typed.toLowerCase()) ??
      frames.find(
        ({ name }) =>
          own(name)
            .replace(/\(…?\).*/, "")
            .split(/::|\.|\//)
            .pop() === typed,
      ) ??
      frames[0] ??
      null
    );
  }
}

/* A tree opens with this many levels unfolded, along the branches that hold this share of it. */
const UNFOLDED_LEVELS = 6;
const UNFOLDED_SHARE = 0.2;
const INDENT = 12; /* pixels, unless the rows in view would then use more than this of the column: */
const INDENTED_SHARE = 0.3;
const TWISTY_WIDTH = 16;

class TreeTable {
  /**
   * @param {HTMLElement} scroller
   * @param {TableHost} host
   * @param {((node: TreeNode) => void) | null} refine asks for what was cut beneath a node
   */
  constructor(scroller, host, refine) {
    this.root = new TreeNode(null, null);
    this.names = new NameColumn();
    this.refine = refine;
    /** @type {Set<TreeNode>} */
    this.unfolded = new Set();
    /** @type {Grid<TreeNode>} */
    this.grid = new Grid(scroller, {
      choose: (node) => (node.frame ? host.pick(node.frame) : this.unfold(node, true)),
      menu: (node, event) => host.menu(node.frame, event),
      prepare: (nodes) => this.indent(nodes),
      decorate: (node, row) => this.decorate(node, row),
      unfold: (node, open) => this.unfold(node, open),
    });
  }

  /**
   * @param {Costs} costs
   * @param {LevelName} level
   */
  show(costs, level) {
    const { root } = costs;
    this.root = root;
    this.unfolded.clear();
    walk(root, (node) => {
      const open = node.depth <= UNFOLDED_LEVELS && node.weight >= root.weight * UNFOLDED_SHARE;
      if (open) this.unfolded.add(node);
      return open;
    });
    this.names.title = LEVEL_TITLES[level];
    this.grid.setColumns([this.names, ...costColumns(costs)]);
    this.list(root);
  }

  /**
   * Puts a finer answer's rows in the place of a node's "others" row.
   * @param {TreeNode} node
   * @param {TreeNode} finer the same node in that answer
   */
  replaceOthers(node, finer) {
    const kept = node.children.filter(({ frame }) => frame);
    const listed = new Set(kept.map(({ frame }) => frame));
    const added = finer.children.filter(({ frame }) => !listed.has(frame));
    for (const child of added) child.parent = node;
    node.children = [...kept, ...added];
    this.list(added[0] ?? node);
  }

  /** @param {TreeNode} current gets the cursor */
  list(current) {
    /** @type {TreeNode[]} */
    const nodes = [];
    walk(this.root, (node) => {
      nodes.push(node);
      return this.unfolded.has(node);
    });
    this.grid.setItems(nodes, nodes.indexOf(current));
  }

  /**
   * Where there is nothing to fold or unfold, moves to the parent or the first child instead.
   * @param {TreeNode} node
   * @param {boolean} open
   */
  unfold(node, open) {
    if (open && !node.frame && node.parent) return this.refine?.(node.parent);
    const moves = !node.children.length || open === this.unfolded.has(node);
    if (open) this.unfolded.add(node);
    else this.unfolded.delete(node);
    this.list((moves && (open ? node.children[0] : node.parent)) || node);
  }

  /**
   * Indents from the least depth in view, so that deep rows keep room for their names.
   * @param {TreeNode[]} nodes
   */
  indent(nodes) {
    this.names.measure(this.grid);
    const depths = nodes.map(({ depth }) => depth);
    const least = Math.min(...depths);
    const step = Math.min(
      INDENT,
      (this.names.room * INDENTED_SHARE) / (Math.max(...depths) - least || 1),
    );
    this.names.indent = ({ depth }) => TWISTY_WIDTH + (depth - least) * step;
  }

  /**
   * @param {TreeNode} node
   * @param {HTMLElement} row
   */
  decorate(node, row) {
    const twisty = element("span", "twisty");
    twisty.style.marginLeft = `${this.names.indent(node) - TWISTY_WIDTH}px`;
    row.firstElementChild?.prepend(twisty);
    row.ariaLevel = String(node.depth);
    if (node.children.length) row.ariaExpanded = String(this.unfolded.has(node));
    else if (!node.frame && this.refine) row.ariaExpanded = "false";
  }
}
