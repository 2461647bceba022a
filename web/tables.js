/* The flat table, which sorts, and the tree table, which folds. */
"use strict";
/* exported FlatTable, TreeTable, costColumns, changeColumns, marked */

/**
 * @typedef {object} TableHost
 * @property {(node: TreeNode) => string} name
 * @property {(node: TreeNode, brief: boolean) => string} place
 * @property {(node: TreeNode) => boolean} isPicked
 * @property {(node: TreeNode) => void} choose
 */

/**
 * @param {string} text a figure
 * @param {number} estimated
 */
function marked(text, estimated) {
  return estimated && text !== UNKNOWN ? `~${text}` : text;
}

/**
 * @param {string} title
 * @param {(node: TreeNode) => Cost} key
 * @param {(node: TreeNode) => string} text
 * @param {number} mark the one that makes this figure an estimate
 * @returns {Column}
 */
function numberColumn(title, key, text, mark) {
  return {
    title,
    className: "number",
    key,
    fill(node, cell) {
      const estimated = node.marks & mark;
      cell.textContent = marked(text(node), estimated);
      cell.title = countText(key(node)) + (estimated ? " (an estimate)" : "");
      cell.classList.toggle("estimated", estimated !== 0);
    },
  };
}

/**
 * @param {string} unit
 * @param {Cost} whole what shares are of
 * @returns {Column[]}
 */
function costColumns(unit, whole) {
  /**
   * @param {string} title
   * @param {(node: TreeNode) => Cost} key
   * @param {number} mark
   * @returns {Column}
   */
  const withShare = (title, key, mark) => {
    const column = numberColumn(title, key, (node) => costText(key(node), unit), mark);
    return {
      ...column,
      className: "number measured",
      fill(node, cell) {
        column.fill(node, cell);
        const share = element("span", "share", shareText(key(node), whole));
        share.style.setProperty("--share", `${whole ? (100 * (key(node) ?? 0)) / whole : 0}%`);
        cell.append(share);
      },
    };
  };
  return [
    numberColumn(
      "Calls",
      (node) => node.calls,
      (node) => countText(node.calls),
      Mark.CALLS_ESTIMATED,
    ),
    withShare("Self", (node) => node.self, Mark.SELF_ESTIMATED),
    withShare("Total", (node) => node.total, Mark.ESTIMATED),
  ];
}

/**
 * @param {string} unit
 * @returns {Column[]}
 */
function changeColumns(unit) {
  /** @param {TreeNode} node */
  const change = (node) => (node.total ?? 0) - (node.before ?? 0);
  /** @type {[string, (node: TreeNode) => Cost, (node: TreeNode) => string][]} */
  const figures = [
    ["Before", (node) => node.before, (node) => costText(node.before, unit)],
    ["After", (node) => node.total, (node) => costText(node.total, unit)],
    ["Growth", (node) => change(node) / (node.before || 1), (n) => growthText(n.before, n.total)],
    ["Change", (node) => Math.abs(change(node)), (n) => changeText(n.before, n.total, unit)],
  ];
  return figures.map(([title, key, text], index) => ({
    title,
    className: "number",
    key,
    fill(node, cell) {
      cell.textContent = marked(text(node), node.marks & Mark.ESTIMATED);
      if (index > 1 && change(node)) cell.classList.add(change(node) > 0 ? "more" : "less");
    },
  }));
}

/**
 * @param {string} title
 * @param {TableHost} host
 * @returns {Column}
 */
function nameColumn(title, host) {
  return {
    title,
    className: "name",
    key: host.name,
    fill(node, cell) {
      cell.append(element("span", node.frame < 0 ? "others" : "label", host.name(node)));
      cell.append(element("span", "place", host.place(node, true)));
      cell.title = `${host.name(node)}\n${host.place(node, false)}`.trim();
    },
  };
}

class FlatTable {
  /**
   * @param {HTMLElement} scroller
   * @param {TableHost} host
   */
  constructor(scroller, host) {
    this.host = host;
    /** @type {TreeNode[]} */
    this.nodes = [];
    this.order = { title: "", descending: true };
    this.grid = new Grid(scroller, {
      choose: host.choose,
      decorate: (node, row) => (row.ariaSelected = String(host.isPicked(node))),
      sort: ({ title, className }) => {
        const again = title === this.order.title;
        this.order = { title, descending: again ? !this.order.descending : className !== "name" };
        this.show(this.nodes);
      },
    });
  }

  /**
   * @param {string} title of the names
   * @param {Column[]} figures
   */
  setColumns(title, figures) {
    this.grid.setColumns([nameColumn(title, this.host), ...figures]);
    if (!figures.some((column) => column.title === this.order.title))
      this.order = { title: figures[figures.length - 1].title, descending: true };
  }

  /** @param {TreeNode[]} nodes */
  show(nodes) {
    const { columns, head } = this.grid;
    const { title, descending } = this.order;
    const index = columns.findIndex((column) => column.title === title);
    for (const cell of head.cells)
      cell.ariaSort = cell.cellIndex !== index ? null : descending ? "descending" : "ascending";
    const keyed = nodes.map((node) => ({ node, key: columns[index].key(node) ?? -Infinity }));
    keyed.sort(
      (a, b) =>
        +(a.node.frame < 0) - +(b.node.frame < 0) ||
        (+(a.key > b.key) - +(a.key < b.key)) * (descending ? -1 : 1),
    );
    this.nodes = nodes;
    this.grid.setNodes(
      keyed.map(({ node }) => node),
      0,
    );
  }

  /** Brings the picked row into view. */
  reveal() {
    const index = this.grid.nodes.findIndex(this.host.isPicked);
    this.grid.moveTo(index < 0 ? this.grid.cursor : index);
  }
}

/* A tree opens with this many levels unfolded, along the branches that hold this share of it. */
const UNFOLDED_LEVELS = 6;
const UNFOLDED_SHARE = 0.2;
const DEEPEST_INDENT = 20;

class TreeTable {
  /**
   * @param {HTMLElement} scroller
   * @param {TableHost} host
   */
  constructor(scroller, host) {
    this.host = host;
    this.root = new TreeNode(null, ROOT);
    /** @type {Set<TreeNode>} */
    this.unfolded = new Set();
    this.grid = new Grid(scroller, {
      choose: host.choose,
      decorate: (node, row) => this.decorate(node, row),
      unfold: (node, open) => this.unfold(node, open),
    });
  }

  /**
   * @param {TreeNode} root
   * @param {string} title of the names
   * @param {string} unit
   */
  show(root, title, unit) {
    this.root = root;
    this.unfolded.clear();
    walk(root, (node) => {
      const open = node.depth <= UNFOLDED_LEVELS && node.weight >= root.weight * UNFOLDED_SHARE;
      if (open) this.unfolded.add(node);
      return open;
    });
    this.grid.setColumns([nameColumn(title, this.host), ...costColumns(unit, root.total)]);
    this.list(root);
  }

  /** @param {TreeNode} current gets the cursor */
  list(current) {
    /** @type {TreeNode[]} */
    const nodes = [];
    walk(this.root, (node) => {
      nodes.push(node);
      return this.unfolded.has(node);
    });
    this.grid.setNodes(nodes, nodes.indexOf(current));
  }

  /**
   * Where there is nothing to fold or unfold, moves to the parent or the first child instead.
   * @param {TreeNode} node
   * @param {boolean} open
   */
  unfold(node, open) {
    const moves = !node.children.length || open === this.unfolded.has(node);
    if (open) this.unfolded.add(node);
    else this.unfolded.delete(node);
    this.list((moves && (open ? node.children[0] : node.parent)) || node);
  }

  /**
   * @param {TreeNode} node
   * @param {HTMLElement} row
   */
  decorate(node, row) {
    const twisty = element("span", "twisty");
    twisty.style.marginLeft = `${12 * Math.min(node.depth - 1, DEEPEST_INDENT)}px`;
    row.firstElementChild?.prepend(twisty);
    row.ariaLevel = String(node.depth);
    if (node.children.length) row.ariaExpanded = String(this.unfolded.has(node));
  }
}
