/* A table of any length that draws only the rows in view, and has a cursor for the keyboard. */
"use strict";
/* exported Grid */

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className
 * @property {(item: Item, cell: HTMLElement) => void} fill
 * @property {(item: Item) => number | string | null} [key] what it sorts by
 */

/* As in report.css. */
const GRID_ROW_HEIGHT = 24;
/* Browsers lay out nothing taller than about 17 million pixels. */
const MOST_PIXELS = 1.6e7;

/** @template Item */
class Grid {
  /**
   * @param {HTMLElement} scroller
   * @param {object} handlers
   * @param {(item: Item) => void} handlers.choose
   * @param {(item: Item, row: HTMLElement) => void} handlers.decorate
   * @param {(item: Item, event: MouseEvent) => void} handlers.menu
   * @param {(items: Item[]) => void} [handlers.prepare] is given the rows that are about to be drawn
   * @param {(column: Column<Item>) => void} [handlers.sort]
   * @param {(item: Item, open: boolean) => void} [handlers.unfold]
   */
  constructor(scroller, handlers) {
    this.scroller = scroller;
    this.handlers = handlers;
    /** @type {Column<Item>[]} */
    this.columns = [];
    /** @type {Item[]} */
    this.items = [];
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

  /** The item that the keys act on, if the table has the focus. */
  get current() {
    return document.activeElement === this.table ? this.items[this.cursor] : undefined;
  }

  /** @param {Column<Item>[]} columns */
  setColumns(columns) {
    const { sort } = this.handlers;
    const titles = (/** @type {Column<Item>[]} */ all) => all.map(({ title }) => title).join();
    const same = titles(columns) === titles(this.columns);
    this.columns = columns;
    if (same) return;
    const cells = columns.map(({ title, className }, index) =>
      element("th", className, sort ? button("", title, () => sort(this.columns[index])) : title),
    );
    this.head.replaceChildren(...cells);
  }

  /**
   * @param {Item[]} items
   * @param {number} cursor
   */
  setItems(items, cursor) {
    this.items = items.slice(0, MOST_PIXELS / GRID_ROW_HEIGHT);
    this.table.ariaRowCount = String(items.length + 1);
    this.draw();
    this.moveTo(cursor);
  }

  /** @param {Item[]} items start with the present ones, so the cursor and the view stay */
  extendItems(items) {
    this.items = items;
    this.table.ariaRowCount = String(items.length + 1);
    this.draw();
  }

  /** @param {number} index */
  moveTo(index) {
    const { scroller } = this;
    this.cursor = Math.max(0, Math.min(index, this.items.length - 1));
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
    const item = this.items[this.cursor];
    const page = Math.floor(this.scroller.clientHeight / GRID_ROW_HEIGHT) - 1;
    const all = this.items.length;
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: all,
      Home: -all,
    };
    if (!item) return false;
    if (key in steps) this.moveTo(this.cursor + steps[/** @type {keyof steps} */ (key)]);
    else if (key === "Enter") this.handlers.choose(item);
    else if (key === "ArrowRight" || key === "ArrowLeft")
      this.handlers.unfold?.(item, key === "ArrowRight");
    else return false;
    return true;
  }

  draw() {
    const { scrollTop, clientHeight } = this.scroller;
    const count = this.items.length;
    const first = Math.min(count, Math.floor(scrollTop / GRID_ROW_HEIGHT));
    const end = Math.min(count, first + Math.ceil(clientHeight / GRID_ROW_HEIGHT) + 1);
    const items = this.items.slice(first, end);
    this.handlers.prepare?.(items);
    const rows = items.map((item, i) => this.row(item, first + i));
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
   * @param {Item} item
   * @param {number} index
   */
  row(item, index) {
    const row = element("tr", index === this.cursor ? "cursor" : "");
    row.id = `${this.scroller.id}-${index}`;
    row.ariaRowIndex = String(index + 2);
    for (const column of this.columns)
      column.fill(item, row.appendChild(element("td", column.className)));
    this.handlers.decorate(item, row);
    onClick(row, ({ target }) => {
      this.cursor = index;
      if (target instanceof Element && target.matches(".twisty"))
        this.handlers.unfold?.(item, row.ariaExpanded === "false");
      else this.handlers.choose(item);
    });
    row.addEventListener("contextmenu", (event) => this.handlers.menu(item, event));
    return row;
  }
}
