/* The flame graph, drawn from the top down. */
"use strict";
/* exported Flame */

const NARROWEST_BOX = 0.3; /* pixels */

/**
 * @typedef {{node: TreeNode, left: number, width: number}} Box
 *
 * @typedef {object} FlameHost
 * @property {(node: TreeNode) => string} figure shown after the name, where there is room
 * @property {(node: TreeNode, pale: boolean) => Paint} colour
 * @property {(frame: Frame | null) => boolean} isPicked
 * @property {(node: TreeNode) => void} point the mouse or the keys are on a node
 * @property {(node: TreeNode) => void} choose
 * @property {(frame: Frame | null, event: MouseEvent) => void} menu
 */

class Flame extends CanvasView {
  /**
   * @param {HTMLElement} scroller
   * @param {FlameHost} host
   */
  constructor(scroller, host) {
    super(scroller);
    this.host = host;
    this.zoomed = this.cursor = this.root = new TreeNode(null, null);
    /** @type {TreeNode | null} */
    this.hovered = null;
    /** @type {Box[][]} By depth, from left to right. */
    this.rows = [];
    this.listen();
  }

  /** The frame that the keys act on, if the mouse or the focus is here. */
  get current() {
    return (this.hovered ?? (document.activeElement === this.scroller ? this.cursor : null))?.frame;
  }

  listen() {
    const { scroller, canvas, host } = this;
    new ResizeObserver(() => this.layOut()).observe(scroller);
    for (const type of ["scroll", "focus", "blur"])
      scroller.addEventListener(type, () => this.draw());
    canvas.addEventListener("mousemove", (event) => this.hover(this.nodeAt(event)));
    canvas.addEventListener("mouseleave", () => this.hover(null));
    canvas.addEventListener("contextmenu", (event) =>
      host.menu(this.nodeAt(event)?.frame ?? null, event),
    );
    onClick(canvas, (event) => {
      const node = this.nodeAt(event);
      if (node) host.choose(node);
    });
    scroller.addEventListener("keydown", (event) => {
      if (this.press(event.key)) event.preventDefault();
    });
  }

  /**
   * The cursor stays on its frame while a finer answer replaces a coarse one.
   * @param {TreeNode} root
   * @param {string[]} zoom the path of the node that fills the width
   */
  show(root, zoom) {
    const refined = pathOf(this.zoomed).join("\n") === zoom.join("\n");
    const cursor = refined ? pathOf(this.cursor) : zoom;
    this.root = root;
    this.zoomed = follow(root, zoom);
    this.hovered = null;
    this.layOut();
    this.moveTo(follow(root, cursor));
  }

  layOut() {
    const width = this.scroller.clientWidth;
    this.rows = [];
    for (let node = /** @type {TreeNode | null} */ (this.zoomed); node; node = node.parent)
      this.rows[node.depth] = [{ node, left: 0, width }];
    for (let row = this.rows[this.zoomed.depth]; row.length;) {
      row = row.flatMap(childBoxes);
      this.rows.push(row);
    }
    this.sheet.style.height = `${(this.rows.length - 1) * BOX_HEIGHT}px`;
    this.draw();
  }

  /** @param {MouseEvent} event */
  nodeAt({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / BOX_HEIGHT)];
    return row?.find(({ left, width }) => left <= offsetX && offsetX < left + width)?.node ?? null;
  }

  /** @param {TreeNode | null} node */
  hover(node) {
    if (node === this.hovered) return;
    this.hovered = node;
    this.canvas.style.cursor = node ? "pointer" : "";
    this.host.point(node ?? this.cursor);
    this.draw();
  }

  /** @param {TreeNode} node */
  moveTo(node) {
    const beneath = node === this.zoomed ? Infinity : 4;
    this.reveal((node.depth - 2) * BOX_HEIGHT, (node.depth + beneath) * BOX_HEIGHT);
    this.cursor = node;
    this.host.point(node);
    this.draw();
  }

  /**
   * @param {string} key
   * @returns {boolean} whether it meant anything
   */
  press(key) {
    const { cursor } = this;
    const row = this.rows[cursor.depth] ?? [];
    const at = row.findIndex(({ node }) => node === cursor);
    const moves = {
      ArrowUp: cursor.parent,
      ArrowDown: this.rows[cursor.depth + 1]?.find(({ node }) => node.parent === cursor)?.node,
      ArrowLeft: row[at - 1]?.node,
      ArrowRight: row[at + 1]?.node,
      Home: this.root,
    };
    if (key !== "Enter" && !(key in moves)) return false;
    this.hovered = null;
    if (key === "Enter") this.host.choose(cursor);
    else this.moveTo(moves[/** @type {keyof moves} */ (key)] ?? cursor);
    return true;
  }

  draw() {
    const { scrollTop } = this.scroller;
    const first = Math.floor(scrollTop / BOX_HEIGHT);
    const focused = this.scroller.matches(":focus-visible") ? this.cursor : null;
    for (const row of this.rows.slice(first, first + this.clear() / BOX_HEIGHT + 2))
      for (const box of row) this.drawNode(box, box.node.depth * BOX_HEIGHT - scrollTop, focused);
  }

  /**
   * The frames above the zoom are pale, and so are those with a negative total.
   * @param {Box} box
   * @param {number} top
   * @param {TreeNode | null} focused
   */
  drawNode({ node, left, width }, top, focused) {
    const { host } = this;
    const paint = host.colour(node, node.depth < this.zoomed.depth || (node.total ?? 0) < 0);
    const outline = node === focused ? 2 : +(node === this.hovered || host.isPicked(node.frame));
    this.drawBox({ left, top, width }, paint, outline, node.label, () => host.figure(node));
    if (node.marks & Mark.ESTIMATED)
      for (let x = 0; x < width - 1; x += 6)
        this.context.fillRect(left + x, top + BOX_HEIGHT - 3, Math.min(3, width - 1 - x), 2);
  }
}

/**
 * @param {Box} box
 * @returns {Box[]}
 */
function childBoxes({ node, left, width }) {
  const scale = width / Math.max(node.weight, 1);
  const boxes = [];
  for (const child of node.children) {
    const box = { node: child, left, width: child.weight * scale };
    if (box.width >= NARROWEST_BOX) boxes.push(box);
    left += box.width;
  }
  return boxes;
}
