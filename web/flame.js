/* The flame graph, drawn from the top down on a canvas that covers only the rows in view. */
"use strict";
/* exported Flame */

const FLAME_ROW_HEIGHT = 19;
const NARROWEST_BOX = 0.3; /* pixels */
const NEGATIVE_ALPHA = 0.35; /* a frame with a negative total is pale */

/**
 * @typedef {{node: TreeNode, left: number, width: number}} Box
 *
 * @typedef {object} FlameHost
 * @property {(node: TreeNode) => string} label
 * @property {(node: TreeNode) => string} figure shown after the label, where there is room
 * @property {(node: TreeNode) => Paint} colour
 * @property {(node: TreeNode) => boolean} isPicked
 * @property {(node: TreeNode) => void} point the mouse or the keys are on a node
 * @property {(node: TreeNode) => void} choose
 */

class Flame {
  /**
   * @param {HTMLElement} scroller
   * @param {FlameHost} host
   */
  constructor(scroller, host) {
    this.scroller = scroller;
    this.host = host;
    this.sheet = /** @type {HTMLElement} */ (scroller.firstElementChild);
    this.canvas = /** @type {HTMLCanvasElement} */ (this.sheet.firstElementChild);
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.zoomed = this.cursor = this.root = new TreeNode(null, ROOT);
    /** @type {TreeNode | null} */
    this.hovered = null;
    /** @type {Box[][]} By depth, from left to right. */
    this.rows = [];
    this.listen();
  }

  listen() {
    const { scroller, canvas } = this;
    new ResizeObserver(() => this.layOut()).observe(scroller);
    for (const type of ["scroll", "focus", "blur"])
      scroller.addEventListener(type, () => this.draw());
    canvas.addEventListener("mousemove", (event) => this.hover(this.nodeAt(event)));
    canvas.addEventListener("mouseleave", () => this.hover(null));
    canvas.addEventListener("click", (event) => {
      const node = this.nodeAt(event);
      if (node) this.host.choose(node);
    });
    scroller.addEventListener("keydown", (event) => {
      if (this.press(event.key)) event.preventDefault();
    });
  }

  /** @param {TreeNode} root */
  show(root) {
    this.root = root;
    this.zoom(root);
  }

  /** @param {TreeNode} node comes to fill the width */
  zoom(node) {
    this.zoomed = node;
    this.hovered = null;
    this.layOut();
    this.moveTo(node);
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
    this.sheet.style.height = `${(this.rows.length - 1) * FLAME_ROW_HEIGHT}px`;
    this.draw();
  }

  /** @param {MouseEvent} event */
  nodeAt({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / FLAME_ROW_HEIGHT)];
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
    const { scroller } = this;
    const top = (node.depth - 2) * FLAME_ROW_HEIGHT;
    const lowest = top + 8 * FLAME_ROW_HEIGHT - scroller.clientHeight;
    scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, lowest));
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
    if (key === "Enter") this.host.choose(cursor);
    else if (key in moves) this.moveTo(moves[/** @type {keyof moves} */ (key)] ?? cursor);
    else return false;
    return true;
  }

  draw() {
    const { canvas, context, scroller } = this;
    const { clientWidth, scrollTop } = scroller;
    const height = Math.min(scroller.clientHeight, this.sheet.clientHeight);
    const { color, font } = getComputedStyle(scroller);
    canvas.width = Math.round(clientWidth * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.height = `${height}px`;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = font;
    context.strokeStyle = color;
    context.textBaseline = "middle";
    const first = Math.floor(scrollTop / FLAME_ROW_HEIGHT);
    for (const row of this.rows.slice(first, first + height / FLAME_ROW_HEIGHT + 2))
      for (const box of row)
        this.drawBox(box, box.node.depth * FLAME_ROW_HEIGHT - scrollTop, color);
  }

  /**
   * @param {Box} box
   * @param {number} top
   * @param {string} ink
   */
  drawBox({ node, left, width }, top, ink) {
    const { context } = this;
    const inner = width > 3 ? width - 1 : width * 0.75;
    const height = FLAME_ROW_HEIGHT - 1;
    const alpha = node.depth < this.zoomed.depth ? 0.65 : 1;
    context.globalAlpha = (node.total ?? 0) < 0 ? alpha * NEGATIVE_ALPHA : alpha;
    const paint = this.host.colour(node);
    context.fillStyle = paint.fill;
    context.fillRect(left, top, inner, height);
    context.globalAlpha = alpha;
    context.fillStyle = paint.ink ?? ink;
    if (node.marks & Mark.ESTIMATED)
      for (let x = 0; x < inner; x += 6)
        context.fillRect(left + x, top + height - 2, Math.min(3, inner - x), 2);
    const focused = node === this.cursor && this.scroller.matches(":focus-visible");
    if (focused || node === this.hovered || (inner > 3 && this.host.isPicked(node))) {
      const line = (context.lineWidth = focused ? 2 : 1);
      context.strokeRect(left + line / 2, top + line / 2, inner - line, height - line);
    }
    if (inner > 36) this.drawLabel(node, left + 4, top + height / 2 + 1, inner - 8);
  }

  /**
   * @param {TreeNode} node
   * @param {number} left
   * @param {number} middle
   * @param {number} room
   */
  drawLabel(node, left, middle, room) {
    const { context } = this;
    let label = this.host.label(node);
    const length = context.measureText(label).width;
    if (length > room) {
      const characters = [...label].slice(0, Math.ceil((label.length * room) / length));
      do {
        characters.pop();
        label = `${characters.join("")}…`;
      } while (characters.length && context.measureText(label).width > room);
    }
    context.fillText(label, left, middle);
    if (length + 30 > room) return;
    const figure = this.host.figure(node);
    context.globalAlpha *= 0.72;
    if (length + 8 + context.measureText(figure).width <= room)
      context.fillText(figure, left + length + 8, middle);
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
