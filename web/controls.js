/* Plain controls: elements, switches, and a table that draws only the rows in view.
 *
 * Text from a profile enters the page as text nodes alone, never as markup.
 */
"use strict";
/* exported byId, element, Switch, Grid */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} content
 */
function element(tag, className, ...content) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...content);
  return made;
}

/**
 * A row of radio buttons.
 * @template {string} Value
 */
class Switch {
  /**
   * @param {string} id of its element
   * @param {[Value, string][]} choices values and their labels
   * @param {(value: Value) => void} onChoose
   */
  constructor(id, choices, onChoose) {
    this.inputs = choices.map(([value, label]) => {
      const input = Object.assign(element("input", ""), { type: "radio", name: id, value });
      input.addEventListener("change", () => onChoose(value));
      byId(id).append(element("label", "", input, element("span", "", label)));
      return input;
    });
  }

  /** @param {Value} value */
  show(value) {
    for (const input of this.inputs) input.checked = input.value === value;
  }

  /**
   * @param {Value} value
   * @param {string} label
   */
  relabel(value, label) {
    this.inputs.find((input) => input.value === value)?.nextSibling?.firstChild?.replaceWith(label);
  }
}

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className
 * @property {(node: TreeNode, cell: HTMLElement) => void} fill
 * @property {(node: TreeNode) => number | string | null} key what it sorts by
 */

/* As in report.css. */
const GRID_ROW_HEIGHT = 24;
/* Browsers lay out nothing taller than about 17 million pixels. */
const MOST_PIXELS = 1.6e7;

class Grid {
  /**
   * @param {HTMLElement} scroller
   * @param {object} handlers
   * @param {(node: TreeNode) => void} handlers.choose
   * @param {(node: TreeNode, row: HTMLElement) => void} handlers.decorate
   * @param {(column: Column) => void} [handlers.sort]
   * @param {(node: TreeNode, open: boolean) => void} [handlers.unfold]
   */
  constructor(scroller, handlers) {
    this.scroller = scroller;
    this.handlers = handlers;
    /** @type {Column[]} */
    this.columns = [];
    /** @type {TreeNode[]} */
    this.nodes = [];
    this.cursor = 0;
    this.table = element("table", "");
    this.table.tabIndex = 0;
    this.table.role = handlers.unfold ? "treegrid" : "grid";
    this.head = this.table.createTHead().insertRow();
    this.body = this.table.createTBody();
    scroller.append(this.table);
    scroller.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(scroller);
    this.table.addEventListener("keydown", (event) => {
      if (event.target === this.table && this.press(event.key)) event.preventDefault();
    });
  }

  /** @param {Column[]} columns */
  setColumns(columns) {
    const { sort } = this.handlers;
    this.columns = columns;
    this.head.replaceChildren(
      ...columns.map((column) => {
        if (!sort) return element("th", column.className, column.title);
        const button = element("button", "", column.title);
        button.addEventListener("click", () => sort(column));
        return element("th", column.className, button);
      }),
    );
  }

  /**
   * @param {TreeNode[]} nodes
   * @param {number} cursor
   */
  setNodes(nodes, cursor) {
    this.nodes = nodes.slice(0, MOST_PIXELS / GRID_ROW_HEIGHT);
    this.table.ariaRowCount = String(nodes.length + 1);
    this.draw();
    this.moveTo(cursor);
  }

  /** @param {number} index */
  moveTo(index) {
    const { scroller } = this;
    this.cursor = Math.max(0, Math.min(index, this.nodes.length - 1));
    const top = this.cursor * GRID_ROW_HEIGHT;
    const lowest = top + 2 * GRID_ROW_HEIGHT - scroller.clientHeight;
    scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, lowest));
    this.draw();
  }

  /**
   * @param {string} key
   * @returns {boolean} whether it meant anything
   */
  press(key) {
    const node = this.nodes[this.cursor];
    const page = Math.floor(this.scroller.clientHeight / GRID_ROW_HEIGHT) - 1;
    const all = this.nodes.length;
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: all, Home: -all }[
      key
    ];
    if (!node) return false;
    if (step) this.moveTo(this.cursor + step);
    else if (key === "Enter") this.handlers.choose(node);
    else if (key === "ArrowRight" || key === "ArrowLeft")
      this.handlers.unfold?.(node, key === "ArrowRight");
    else return false;
    return true;
  }

  draw() {
    const { scrollTop, clientHeight } = this.scroller;
    const count = this.nodes.length;
    const first = Math.min(count, Math.floor(scrollTop / GRID_ROW_HEIGHT));
    const end = Math.min(count, first + Math.ceil(clientHeight / GRID_ROW_HEIGHT) + 1);
    const rows = this.nodes.slice(first, end).map((node, i) => this.row(node, first + i));
    this.body.replaceChildren(this.gap(first), ...rows, this.gap(count - end));
    this.table.setAttribute("aria-activedescendant", `${this.scroller.id}-${this.cursor}`);
  }

  /** @param {number} rows how many it stands in for */
  gap(rows) {
    const gap = element("tr", "gap");
    gap.ariaHidden = "true";
    gap.style.height = `${rows * GRID_ROW_HEIGHT}px`;
    return gap;
  }

  /**
   * @param {TreeNode} node
   * @param {number} index
   */
  row(node, index) {
    const row = element("tr", index === this.cursor ? "cursor" : "");
    row.id = `${this.scroller.id}-${index}`;
    row.ariaRowIndex = String(index + 2);
    for (const column of this.columns)
      column.fill(node, row.appendChild(element("td", column.className)));
    this.handlers.decorate(node, row);
    row.addEventListener("click", ({ target }) => {
      this.cursor = index;
      if (target instanceof Element && target.matches(".twisty"))
        this.handlers.unfold?.(node, row.ariaExpanded === "false");
      else this.handlers.choose(node);
    });
    return row;
  }
}
