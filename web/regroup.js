/* A report's tree, regrouped around one frame.
 *
 * This follows the rules of `profdb tree` and `profdb callers`, so a whole tree gives their figures.
 */
"use strict";
/* exported subtreeOf, callersOf, makeUp, setDirect, matchingCost, matchingGraphCost */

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

/**
 * Bounds the cost of the stacks that hold a matching frame, from a call graph's edges.
 *
 * An edge into a match counts for certain if no match can be above its caller, and not at all if one
 * always is. The other edges make the difference between the bounds.
 * @param {TreeNode[]} flat
 * @param {Map<Frame | null, TreeNode[]>} callers the edges into each frame, if they are known
 * @param {(frame: Frame) => boolean} matches
 */
function matchingGraphCost(flat, callers, matches) {
  const isMatch = (/** @type {Frame | null} */ frame) => frame !== null && matches(frame);
  /** @param {TreeNode[]} nodes */
  const sum = (nodes) => nodes.reduce((so, { total }) => so + (total ?? 0), 0);
  /** @param {TreeNode} node its cost as a root, apart from the rounding of estimates */
  const uncalled = ({ frame, total }) => {
    const edges = callers.get(frame) ?? [];
    const rest = (total ?? 0) - sum(edges);
    return rest > edges.filter(({ marks }) => marks & Mark.ESTIMATED).length ? rest : 0;
  };
  /** @type {Map<Frame | null, (Frame | null)[]>} */
  const callees = new Map();
  for (const [callee, edges] of callers)
    for (const { frame } of edges) callees.get(frame)?.push(callee) ?? callees.set(frame, [callee]);
  /** @param {(Frame | null)[]} starts these, and all that they reach without entering a match */
  const reach = (starts) => {
    const reached = new Set(starts);
    for (const frame of reached)
      for (const callee of callees.get(frame) ?? []) if (!isMatch(callee)) reached.add(callee);
    return reached;
  };
  const frames = (/** @type {TreeNode[]} */ nodes) => nodes.map(({ frame }) => frame);
  const found = flat.filter(({ frame }) => isMatch(frame));
  const unknown = [...callees.keys()].filter((frame) => !callers.has(frame));
  const roots = frames(flat.filter(uncalled));
  const maybeOutside = reach([...roots, ...unknown].filter((frame) => !isMatch(frame)));
  const maybeInside = reach([...frames(found), ...unknown]);

  let [least, most, marks] = [0, 0, 0];
  for (const node of found) {
    const edges = callers.get(node.frame);
    const entries = edges?.filter(({ frame }) => maybeOutside.has(frame)) ?? [];
    const asRoot = uncalled(node);
    if (edges) least += asRoot + sum(entries.filter(({ frame }) => !maybeInside.has(frame)));
    if (!asRoot && !entries.length) continue;
    /* Under recursion an edge holds only its innermost calls' cost, so it is no upper bound. */
    const recursive = edges?.some((edge) => edge.marks & Mark.RECURSIVE);
    most += recursive ? (node.total ?? 0) : asRoot + sum(entries);
    for (const each of [node, ...entries]) marks |= each.marks;
  }
  return { least, most, estimated: Boolean(marks & Mark.ESTIMATED) };
}
