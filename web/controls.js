/* Plain controls: elements, buttons, switches, small tables, a menu and a scrolling canvas.
 *
 * Text from a profile enters the page as text nodes alone, never as markup.
 */
"use strict";
/* exported byId, element, button, onClick, Switch, fillSelect, plainTable, showMenu, CanvasView */
/* exported keepNamesFitted */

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
 * The second click of a double click would land on whatever the first one put there, so it is
 * passed over.
 * @param {HTMLElement | SVGElement} target
 * @param {(event: MouseEvent) => void} action
 */
function onClick(target, action) {
  target.addEventListener("click", (event) => {
    if (event instanceof MouseEvent && event.detail < 2) action(event);
  });
}

/**
 * @param {string} className
 * @param {string} label
 * @param {(event: MouseEvent) => void} action
 */
function button(className, label, action) {
  const made = Object.assign(element("button", className, label), { type: "button" });
  onClick(made, action);
  return made;
}

/**
 * A row of radio buttons.
 * @template {string} Value
 */
class Switch {
  /**
   * @param {string} id of its element
   * @param {(value: Value) => void} onChoose
   */
  constructor(id, onChoose) {
    this.group = byId(id);
    this.shown = "";
    this.group.addEventListener("change", ({ target }) => {
      if (target instanceof HTMLInputElement) onChoose(/** @type {Value} */ (target.value));
    });
  }

  /**
   * @param {[Value, string][]} choices values and their labels
   * @param {Value} chosen
   */
  show(choices, chosen) {
    const { group } = this;
    /* Making the buttons again would take the keyboard's focus from them. */
    if (this.shown !== JSON.stringify(choices)) {
      this.shown = JSON.stringify(choices);
      const labels = choices.map(([value, label]) => {
        const settings = { type: "radio", name: group.id, value, autocomplete: "off" };
        const input = Object.assign(element("input", ""), settings);
        return element("label", "", input, element("span", "", label));
      });
      group.replaceChildren(...labels);
    }
    for (const input of group.querySelectorAll("input")) input.checked = input.value === chosen;
  }
}

/**
 * A value that is not among the choices, as an address may hold, becomes one.
 * @param {string} id
 * @param {[string, string][]} choices values and their labels
 * @param {string} chosen
 */
function fillSelect(id, choices, chosen) {
  const select = /** @type {HTMLSelectElement} */ (byId(id));
  const all = choices.some(([value]) => value === chosen)
    ? choices
    : [[chosen, chosen], ...choices];
  select.replaceChildren(...all.map(([value, label]) => new Option(nameText(label), value)));
  select.value = chosen;
}

/**
 * @template TableRow
 * @typedef {[title: string, className: string, cell: (row: TableRow) => Node | string]} PlainColumn
 */

/**
 * @template TableRow
 * @param {PlainColumn<TableRow>[]} columns
 * @param {TableRow[]} rows
 */
function plainTable(columns, rows) {
  const table = element("table", "plain");
  const titles = columns.map(([title, className]) => element("th", className, title));
  table
    .createTHead()
    .insertRow()
    .append(...titles);
  const body = table.createTBody();
  for (const row of rows)
    body.insertRow().append(...columns.map(([, kind, cell]) => element("td", kind, cell(row))));
  return table;
}

/**
 * Shortens the `data-name` of each element in a container to that element's room, whenever the
 * container changes its size.
 * @param {HTMLElement} container
 * @returns {() => void} does so at once, for new content
 */
function keepNamesFitted(container) {
  const fit = () => {
    for (const target of container.querySelectorAll("[data-name]")) {
      const fits = (/** @type {string} */ text) => {
        if (target.textContent !== text) target.textContent = text;
        return (
          target.scrollWidth <= target.clientWidth && target.scrollHeight <= target.clientHeight + 1
        );
      };
      fits(fitName(target.getAttribute("data-name") ?? "", fits));
    }
  };
  /* Fitting may change the container's height, which an observer must not do at once. */
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(container);
  return fit;
}

/**
 * @param {MouseEvent} event asked for the menu
 * @param {string} title
 * @param {[string, () => void][]} items
 */
function showMenu(event, title, items) {
  const menu = /** @type {HTMLDialogElement} */ (byId("menu"));
  event.preventDefault();
  menu.replaceChildren(element("p", "place", title), ...items.map((item) => button("", ...item)));
  menu.onclick = () => menu.close();
  menu.showModal();
  menu.style.left = `${Math.max(0, Math.min(event.clientX, innerWidth - menu.offsetWidth))}px`;
  menu.style.top = `${Math.max(0, Math.min(event.clientY, innerHeight - menu.offsetHeight))}px`;
}

/** A picture of any height, on a canvas that covers only the part in view. */
class CanvasView {
  /** @param {HTMLElement} scroller */
  constructor(scroller) {
    this.scroller = scroller;
    this.sheet = /** @type {HTMLElement} */ (scroller.firstElementChild);
    this.canvas = /** @type {HTMLCanvasElement} */ (this.sheet.firstElementChild);
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.ink = "";
  }

  /** Clears the canvas, and gives its height. */
  clear() {
    const { canvas, context, scroller } = this;
    const height = Math.min(scroller.clientHeight, this.sheet.clientHeight);
    const { color, fontSize, fontFamily } = getComputedStyle(scroller);
    canvas.width = Math.round(scroller.clientWidth * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.height = `${height}px`;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `${fontSize} ${fontFamily}`;
    context.strokeStyle = this.ink = color;
    context.textBaseline = "middle";
    return height;
  }

  /**
   * Scrolls as little as brings a part into view.
   * @param {number} top
   * @param {number} bottom
   */
  reveal(top, bottom) {
    const { scroller } = this;
    const lowest = bottom - scroller.clientHeight;
    scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, lowest));
  }

  /**
   * Draws a frame or a call.
   * @param {{left: number, top: number, width: number}} place
   * @param {Paint} paint
   * @param {number} outline its width
   * @param {string} name
   * @param {() => string} figure shown after the name, where there is room
   */
  drawBox({ left, top, width }, paint, outline, name, figure) {
    const { context } = this;
    const inner = width > 3 ? width - 1 : Math.max(width * 0.75, 0.4);
    const height = BOX_HEIGHT - 1;
    context.fillStyle = paint.fill;
    context.fillRect(left, top, inner, height);
    context.fillStyle = paint.ink ?? this.ink;
    context.lineWidth = outline;
    if (outline && inner > 3)
      context.strokeRect(left + outline / 2, top + outline / 2, inner - outline, height - outline);
    if (inner <= 36) return;
    const measure = (/** @type {string} */ text) => context.measureText(text).width;
    const label = fitName(name, (text) => measure(text) <= inner - 8);
    if (label !== name && label.length < 5) return;
    context.fillText(label, left + 4, top + BOX_HEIGHT / 2);
    const end = measure(label) + 12;
    if (label !== name || end + 30 > inner || end + measure(figure()) > inner - 4) return;
    context.globalAlpha = 0.8;
    context.fillText(figure(), left + end, top + BOX_HEIGHT / 2);
    context.globalAlpha = 1;
  }
}

const BOX_HEIGHT = 19;
