/* Frames, and trees of their costs. Stacks can be deeper than JavaScript's own, so nothing recurses. */
"use strict";
/* exported Mark, Frames, addCosts, treeOf, pathOf, follow, framesOf, STEP_SEPARATOR, hasOthers */

const Mark = { ESTIMATED: 1, SELF_ESTIMATED: 2, CALLS_ESTIMATED: 4, OTHERS: 8, RECURSIVE: 16 };

/** A function, file or library. */
class Frame {
  /**
   * @param {NamedRow} row
   * @param {Frame[]} namesakes all frames of its name, soon with itself
   */
  constructor({ name, file = null, line = null, library = null }, namesakes) {
    this.name = name;
    this.file = file;
    this.line = line;
    this.library = library;
    this.namesakes = namesakes;
    this.label = nameText(name);
  }

  /** The condition that tells it from other functions of its name, if there are any. */
  get qualifier() {
    const { file, line, library } = this;
    const others = this.namesakes.filter((frame) => frame !== this);
    if (!others.length) return "";
    if (others.every((frame) => frame.file !== file)) return `file=${quoted(file ?? "")}`;
    const place = `file=${quoted(`${file}:${line}`)}`;
    if (file && line && others.every((frame) => frame.file !== file || frame.line !== line))
      return place;
    return `file=${quoted(file ?? "")} and library=${quoted(library ?? "")}`;
  }

  /** @param {boolean} [brief] leaves out the folders, and the library where there is a file */
  place(brief) {
    const { file, line, library } = this;
    const parts = [file && line ? `${file}:${line}` : file, library].filter(Boolean);
    return nameText(brief ? (parts[0] ?? "").replace(/^.*[/\\]/s, "") : parts.join(" · "));
  }
}

/** The frames of one run at one level, each once. */
class Frames {
  constructor() {
    /** @type {Map<string, Frame[]>} */
    this.byName = new Map();
  }

  /** @param {NamedRow} row */
  of(row) {
    const { name, file = null, line = null, library = null } = row;
    const namesakes = this.byName.get(name) ?? [];
    const known = namesakes.find(
      (f) => f.file === file && f.line === line && f.library === library,
    );
    if (known) return known;
    const frame = new Frame(row, namesakes);
    namesakes.push(frame);
    this.byName.set(name, namesakes);
    return frame;
  }
}

class TreeNode {
  /**
   * @param {TreeNode | null} parent
   * @param {Frame | null} frame none for the root, and for what a cut left out
   */
  constructor(parent, frame) {
    this.parent = parent;
    this.frame = frame;
    this.label = frame?.label ?? (parent ? "(others)" : "all");
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** @type {TreeNode[]} */
    this.children = [];
    /** @type {Cost} */
    this.calls = null;
    /** @type {Cost} */
    this.self = null;
    /** @type {Cost} */
    this.total = null;
    /** @type {Cost} The old side's total, in a comparison. */
    this.before = null;
    this.marks = 0;
    /** Its width in a flame graph, once `finish` has run. */
    this.weight = 0;
    parent?.children.push(this);
  }

  /** @param {Pick<TreeNode, "calls" | "self" | "total" | "before" | "marks">} figures */
  set({ calls, self, total, before, marks }) {
    return Object.assign(this, { calls, self, total, before, marks });
  }
}

/**
 * @param {Cost} a
 * @param {Cost} b
 */
function addCosts(a, b) {
  return a === null ? b : a + (b ?? 0);
}

/**
 * Visits the nodes beneath `top` in pre-order.
 * @param {TreeNode} top
 * @param {(node: TreeNode) => boolean} visit says whether to go on beneath the node
 */
function walk(top, visit) {
  const pending = [...top.children].reverse();
  for (let node; (node = pending.pop());)
    if (visit(node)) for (let i = node.children.length; i--;) pending.push(node.children[i]);
}

/**
 * Gives a root its totals and every node its weight, and puts the heaviest of all siblings first.
 * Both sides of a comparison count, so what has gone can still be seen. So does the size of a
 * negative total, which would otherwise hide the positive ones beneath it.
 * @param {TreeNode} root
 */
function finish(root) {
  root.total = root.before = null;
  for (const child of root.children) {
    root.total = addCosts(root.total, child.total);
    root.before = addCosts(root.before, child.before);
  }
  const nodes = [root];
  walk(root, (node) => nodes.push(node) > 0);
  for (const node of nodes.reverse()) {
    const beneath = node.children.reduce((sum, child) => sum + child.weight, 0);
    node.weight = Math.max(beneath, Math.abs(node.total ?? 0) + Math.abs(node.before ?? 0));
    node.children.sort((a, b) => +!a.frame - +!b.frame || b.weight - a.weight);
  }
  return root;
}

/**
 * @template SomeRow
 * @param {SomeRow[]} rows in pre-order
 * @param {(row: SomeRow) => number} depthOf
 * @param {(parent: TreeNode, row: SomeRow) => TreeNode} nodeOf
 */
function treeOf(rows, depthOf, nodeOf) {
  const path = [new TreeNode(null, null)];
  for (const row of rows) path[depthOf(row) + 1] = nodeOf(path[depthOf(row)], row);
  return finish(path[0]);
}

/** @param {TreeNode} node did a cut leave out some of its children? */
function hasOthers(node) {
  return node.children.some(({ frame }) => !frame);
}

/** @param {TreeNode} root */
function framesOf(root) {
  /** @type {Set<Frame>} */
  const frames = new Set();
  walk(root, ({ frame }) => !frame || frames.add(frame).size > 0);
  return [...frames];
}

/* A step of a path is a name. Where siblings share it, this and the frame's place follow. */
const STEP_SEPARATOR = "\0";

/** @param {TreeNode} node */
function stepOf({ frame, parent }) {
  if (!frame) return null;
  const shared = parent?.children.some((c) => c.frame !== frame && c.frame?.name === frame.name);
  return shared ? frame.name + STEP_SEPARATOR + frame.place() : frame.name;
}

/**
 * The steps from the root down to a node or, if it has no frame, to its parent.
 * @param {TreeNode} node
 */
function pathOf(node) {
  const steps = [];
  for (let at = node; at.parent; at = at.parent) steps.push(stepOf(at));
  return steps.filter((step) => step !== null).reverse();
}

/**
 * The node that a path leads to, or the last that the tree has of it.
 * @param {TreeNode} root
 * @param {string[]} steps
 */
function follow(root, steps) {
  let node = root;
  for (const step of steps) {
    const [name, place] = step.split(STEP_SEPARATOR);
    const next = node.children.find(
      ({ frame }) => frame?.name === name && (place === undefined || frame.place() === place),
    );
    if (!next) break;
    node = next;
  }
  return node;
}
