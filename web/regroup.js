/* A report's tree, regrouped around one frame.
 *
 * This follows the rules of `profdb tree` and `profdb callers`, so a whole tree gives their figures.
 */
"use strict";
/* exported subtreeOf, callersOf, makeUp, setDirect, matchingCost */

/** A tree being put together from pieces of another. */
class Merger {
  /** @param {number} marks given to every node */
  constructor(marks) {
    this.root = new TreeNode(null, null);
    this.marks = marks;
    /** @type {Map<TreeNode, Map<Frame | null, TreeNode>>} */
    this.children = new Map();
  }

  /**
   * Adds a node's figures to the parent's child for a frame, and gives that child.
   * @param {TreeNode} parent
   * @param {Frame | null} frame
   * @param {TreeNode} node
   * @param {Cost} total the part of its total that counts here
   */
  add(parent, frame, node, total) {
    const siblings = this.children.get(parent) ?? new Map();
    const child = siblings.get(frame) ?? new TreeNode(parent, frame);
    this.children.set(parent, siblings.set(frame, child));
    child.calls = addCosts(child.calls, node.calls);
    child.self = addCosts(child.self, node.self);
    child.total = addCosts(child.total, total);
    child.marks |= this.marks | node.marks;
    return child;
  }
}

/**
 * Everything beneath the outermost nodes of a frame, merged.
 * @param {TreeNode} root
 * @param {Frame} frame
 * @param {number} marks
 */
function subtreeOf(root, frame, marks) {
  const merger = new Merger(marks);
  /** @type {(TreeNode | null)[]} What each depth of the current stack was merged into. */
  const targets = [null];
  walk(root, (node) => {
    const parent = targets[node.depth - 1] ?? (node.frame === frame ? merger.root : null);
    targets[node.depth] = parent && merger.add(parent, node.frame, node, node.total);
    return true;
  });
  return finish(merger.root);
}

/**
 * The nodes of a frame, each with the cost for which it is the innermost of them.
 * @param {TreeNode} root
 * @param {Frame} frame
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
 * @param {Frame} frame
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
    for (let above = node; above.parent && target.depth <= deepest + 1; above = above.parent)
      target = merger.add(target, target.depth > deepest ? null : above.frame, node, cost);
  }
  return finish(merger.root);
}

/**
 * Brings a frame's regrouped tree up to its known figures, where a cut has hidden some of its stacks.
 * @param {TreeNode} root
 * @param {TreeNode} known its row of the flat table
 * @param {number} marks
 */
function makeUp(root, known, marks) {
  const missing = (known.total ?? 0) - (root.total ?? 0);
  if (missing <= 0) return;
  const top = root.children[0] ?? new TreeNode(root, known.frame);
  const others = top.children.find(({ frame }) => !frame) ?? new TreeNode(top, null);
  top.total = known.total;
  others.total = addCosts(others.total, missing);
  top.marks = others.marks = marks;
  finish(root);
}

/**
 * Takes a frame's direct callers or callees out of its "others" row, with their recorded figures.
 * @param {TreeNode} root of its regrouped tree
 * @param {TreeNode[]} direct
 */
function setDirect(root, direct) {
  const [top] = root.children;
  const others = top?.children.find(({ frame }) => !frame);
  if (!others) return;
  const listed = new Set([top.frame, ...top.children.map(({ frame }) => frame)]);
  for (const node of direct.filter(({ frame }) => !listed.has(frame))) {
    new TreeNode(top, node.frame).set(node);
    others.total = addCosts(others.total, -(node.total ?? 0));
    others.calls = others.self = null;
  }
  if ((others.total ?? 0) <= 0) top.children.splice(top.children.indexOf(others), 1);
  finish(root);
}

/**
 * The cost of the stacks that hold a matching frame, each counted once, and of those that were cut
 * before they could show one.
 * @param {TreeNode} root
 * @param {(frame: Frame) => boolean} matches
 */
function matchingCost(root, matches) {
  let [seen, cut] = [0, 0];
  walk(root, ({ frame, total }) => {
    if (frame && !matches(frame)) return true;
    if (frame) seen += total ?? 0;
    else cut += total ?? 0;
    return false;
  });
  return { seen, cut };
}
