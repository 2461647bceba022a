/* Trees of costs: read from the profile's rows, and regrouped around one frame.
 *
 * Regrouping follows the rules of `profdb tree` and `profdb callers`, so a whole tree gives their
 * figures. Stacks can be deeper than JavaScript's own, so nothing here recurses.
 */
"use strict";
/* exported Mark, OTHERS, ROOT, flatNodes, treeOf, subtreeOf, callersOf, makeUp, matchingCost */

const Mark = { ESTIMATED: 1, SELF_ESTIMATED: 2, CALLS_ESTIMATED: 4, OTHERS: 8 };

/* Frames that stand for no function. */
const OTHERS = -1;
const ROOT = -2;

class TreeNode {
  /**
   * @param {TreeNode | null} parent
   * @param {number} frame
   */
  constructor(parent, frame) {
    this.parent = parent;
    this.frame = frame;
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

  /**
   * @param {TreeNode} other
   * @param {Cost} total the part of its total that counts here
   */
  add(other, total) {
    this.calls = addCosts(this.calls, other.calls);
    this.self = addCosts(this.self, other.self);
    this.total = addCosts(this.total, total);
    this.marks |= other.marks;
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
 * @param {TreeNode | null} parent
 * @param {Row} row
 */
function nodeOf(parent, row) {
  const node = new TreeNode(parent, row[1]);
  node.calls = row[2];
  node.self = row[3];
  node.total = row[4];
  node.marks = row[5];
  node.before = row[6] ?? null;
  return node;
}

/** @param {Row[]} rows */
function flatNodes(rows) {
  return rows.map((row) => nodeOf(null, row));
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
  for (const child of root.children) {
    root.total = addCosts(root.total, child.total);
    root.before = addCosts(root.before, child.before);
  }
  const nodes = [root];
  walk(root, (node) => nodes.push(node) > 0);
  for (const node of nodes.reverse()) {
    const beneath = node.children.reduce((sum, child) => sum + child.weight, 0);
    node.weight = Math.max(beneath, Math.abs(node.total ?? 0) + Math.abs(node.before ?? 0));
    node.children.sort((a, b) => +(a.frame < 0) - +(b.frame < 0) || b.weight - a.weight);
  }
  return root;
}

/** @param {Row[]} rows in pre-order */
function treeOf(rows) {
  const path = [new TreeNode(null, ROOT)];
  for (const row of rows) path[row[0] + 1] = nodeOf(path[row[0]], row);
  return finish(path[0]);
}

/** A tree being put together from pieces of another. */
class Merger {
  /** @param {number} marks given to every node */
  constructor(marks) {
    this.root = new TreeNode(null, ROOT);
    this.marks = marks;
    /** @type {Map<TreeNode, Map<number, TreeNode>>} */
    this.children = new Map();
  }

  /**
   * @param {TreeNode} parent
   * @param {number} frame
   */
  child(parent, frame) {
    const siblings = this.children.get(parent) ?? new Map();
    const child = siblings.get(frame) ?? new TreeNode(parent, frame);
    this.children.set(parent, siblings.set(frame, child));
    child.marks |= this.marks;
    return child;
  }
}

/**
 * Everything beneath the outermost nodes of a frame, merged.
 * @param {TreeNode} root
 * @param {number} frame
 * @param {number} marks
 */
function subtreeOf(root, frame, marks) {
  const merger = new Merger(marks);
  /** @type {(TreeNode | null)[]} What each depth of the current stack was merged into. */
  const targets = [null];
  walk(root, (node) => {
    const parent = targets[node.depth - 1] ?? (node.frame === frame ? merger.root : null);
    const target = parent && merger.child(parent, node.frame);
    target?.add(node, node.total);
    targets[node.depth] = target;
    return true;
  });
  return finish(merger.root);
}

/**
 * The nodes of a frame, each with the cost for which it is the innermost of them.
 * @param {TreeNode} root
 * @param {number} frame
 */
function innermostCosts(root, frame) {
  /** @type {Map<TreeNode, Cost>} */
  const costs = new Map();
  /** @type {(TreeNode | null)[]} */
  const nearest = [null];
  walk(root, (node) => {
    const outer = nearest[node.depth - 1];
    nearest[node.depth] = node.frame === frame ? node : outer;
    if (node.frame !== frame) return true;
    costs.set(node, node.total);
    if (outer && node.total) costs.set(outer, addCosts(costs.get(outer) ?? null, -node.total));
    return true;
  });
  return costs;
}

/* Recursion makes the work of reversing a tree grow with the square of its depth. */
const MOST_CALLER_STEPS = 1e6;

/**
 * The reverse tree of a frame. Chains that are too long to follow end in an "others" node.
 * @param {TreeNode} root
 * @param {number} frame
 * @param {number} marks
 */
function callersOf(root, frame, marks) {
  const merger = new Merger(marks);
  const costs = innermostCosts(root, frame);
  let steps = 0;
  for (const node of costs.keys()) steps += node.depth;
  const deepest = steps > MOST_CALLER_STEPS ? MOST_CALLER_STEPS / costs.size : Infinity;
  for (const [node, cost] of costs) {
    let target = merger.root;
    for (let above = node; above.parent && target.frame !== OTHERS; above = above.parent) {
      target = merger.child(target, target.depth > deepest ? OTHERS : above.frame);
      target.add(node, cost);
    }
  }
  return finish(merger.root);
}

/**
 * Brings a frame's regrouped tree up to its known total, where a cut has hidden some of its stacks.
 * @param {TreeNode} root
 * @param {TreeNode} known its row of the flat table
 * @param {number} marks
 */
function makeUp(root, known, marks) {
  const missing = (known.total ?? 0) - (root.total ?? 0);
  if (missing <= 0) return;
  const top = root.children[0] ?? new TreeNode(root, known.frame);
  const others = top.children.find(({ frame }) => frame === OTHERS) ?? new TreeNode(top, OTHERS);
  root.total = top.total = known.total;
  others.total = addCosts(others.total, missing);
  top.marks = others.marks = marks;
  for (const node of [root, top, others]) node.weight += missing;
}

/**
 * The cost of the stacks that hold a matching frame, each counted once.
 * @param {TreeNode} root
 * @param {(frame: number) => boolean} matches
 */
function matchingCost(root, matches) {
  let cost = 0;
  walk(root, (node) => {
    if (!matches(node.frame)) return true;
    cost += node.total ?? 0;
    return false;
  });
  return cost;
}
