/* The picked function's slowest calls, and the backtrace of one of them. */
"use strict";
/* exported CallsTab, attributesText */

/* A longer list reads more of the run, so the rest is asked for when the list's end comes into view. */
const FIRST_CALLS = 30;
const MOST_CALLS = 200;
/* For a row that has too little room. */
const SHORTEST_VALUE = 14; /* characters */
const MOST_ATTRIBUTES = 20;

/** @param {CallRow["attrs"]} attrs */
function attributesText(attrs) {
  const pairs = Object.entries(attrs ?? {}).map(
    ([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  return nameText(pairs.join("  "));
}

/**
 * Makes attributes fit. The longest values are shortened first, and keep their ends. Then the last
 * attributes are left out whole, since half a number would read as another.
 * @param {[string, unknown][]} pairs
 * @param {(text: string) => boolean} fits
 */
function fitAttributes(pairs, fits) {
  /** @type {(longest: number) => string[]} */
  const spell = (longest) =>
    pairs.map(([key, value]) => {
      const isText = typeof value === "string";
      return attributesText({
        [key]: isText ? fitName(value, (text) => text.length <= longest) : value,
      });
    });
  let words = spell(Infinity);
  for (let longest = 80; longest >= SHORTEST_VALUE && !fits(words.join(" ")); longest *= 0.85)
    words = spell(longest);
  let text = words.join(" ");
  for (let kept = Math.min(words.length - 1, MOST_ATTRIBUTES); kept > 0 && !fits(text); kept--)
    text = `${words.slice(0, kept).join(" ")} …`;
  return text;
}

class CallsTab {
  /**
   * @param {Page} page
   * @param {ServerSource} server
   */
  constructor(page, server) {
    this.page = page;
    this.server = server;
    this.slowest = new Panel("slowest");
    this.backtrace = new Panel("backtrace");
    /** The id of the call whose backtrace is shown. */
    this.shown = "";
    /** Whether the list is of the function that is picked now. */
    this.isListed = false;
    /** @type {(() => void) | null} Asks for the rest of the list, if there is more. */
    this.lengthen = null;
    this.names = new NameColumn();
    /** @type {Grid<CallRow>} */
    this.grid = new Grid(byId("call-rows"), {
      choose: ({ id }) => page.go({ call: String(id) }),
      decorate: ({ id }, row) => (row.ariaSelected = String(String(id) === this.shown)),
      menu: () => {},
      prepare: (rows) => {
        this.names.measure(this.grid, -1);
        if (!this.slowest.isBusy && rows.at(-1) === this.grid.items.at(-1)) this.lengthen?.();
      },
    });
  }

  cancel() {
    this.slowest.cancel();
    this.backtrace.cancel();
  }

  /** @param {State} state */
  show(state) {
    this.slowest.load(picked(state), (work) => {
      this.isListed = false;
      return this.showSlowest(work, state, FIRST_CALLS);
    });
    const listed = this.isListed ? this.grid.items[0] : undefined;
    this.shown = state.call || String(listed?.id ?? "");
    this.grid.draw();
    this.backtrace.root.hidden = !this.shown;
    if (this.shown)
      this.backtrace.load([this.shown, state.run], (work) => this.showBacktrace(work, state));
  }

  /**
   * @param {Work} work
   * @param {State} state
   * @param {number} limit
   */
  async showSlowest(work, state, limit) {
    this.lengthen = null;
    /** @type {Answer<CallRow>} */
    const { rows, unit } = await this.server.ask(work, "calls", { ...picked(state), limit });
    const calls = rows.filter(({ others }) => !others);
    /** @param {[string, unknown]} pair an attribute that is the same in every call goes last */
    const isConstant = ([key, value]) => +calls.every(({ attrs }) => attrs?.[key] === value);
    /** @type {(title: string, className: string, text: (row: CallRow) => string) => Column<CallRow>} */
    const column = (title, className, text) => ({
      title,
      className,
      fill: (row, cell) => (cell.textContent = cell.title = text(row)),
    });
    this.grid.setColumns([
      column("Total", "number", ({ total }) => costText(total, unit)),
      column("Start", "number minor", ({ start }) => instantText(start, start / 1000)),
      {
        title: "Attributes",
        className: "name",
        fill: ({ attrs }, cell) => {
          const pairs = Object.entries(attrs ?? {}).sort((a, b) => isConstant(a) - isConstant(b));
          cell.textContent = fitAttributes(pairs, (text) => this.names.fits(text));
          cell.title = attributesText(attrs);
        },
      },
    ]);
    if (limit === FIRST_CALLS) this.grid.setItems(calls, 0);
    else this.grid.extendItems(calls);
    if (limit === FIRST_CALLS && rows.length >= limit)
      this.lengthen = () =>
        this.slowest.extend((more) => this.showSlowest(more, state, MOST_CALLS));
    this.isListed = true;
    this.page.render();
    /* The end of the list may be in view already, which counts only once the panel is idle. */
    this.slowest.finished.then(() => this.grid.draw());
  }

  /**
   * @param {Work} work
   * @param {State} state
   */
  async showBacktrace(work, state) {
    const call = this.shown;
    /** @type {Answer<CallRow>} */
    const { rows } = await this.server.ask(work, "backtrace", { selector: call });
    const [{ start, duration, thread }] = rows;
    const margin = Math.ceil(duration / 2) + SHORTEST_SPAN;
    const span = `${Math.max(0, start - margin)}-${start + duration + margin}`;
    const { pick, qualifier } = state;
    const { toolbar, address, go } = this.page;
    /** @type {Partial<State>} */
    const place = { view: "timeline", span, call, pick, qualifier, large: "" };
    /* The calls of a function that has gone are in the old run. */
    const locate = () =>
      state.run === address.state.run ? go(place) : toolbar?.changeRun(state.run, place);
    byId("call-heading").replaceChildren(
      element("span", "", `Call ${call}, thread ${nameText(thread ?? UNKNOWN)}`),
      button("", "Show on the timeline", locate),
    );
    const frames = rows.map((row) => {
      const name = element("span", "label", nameText(row.name));
      const time = element("span", "number", costText(row.duration, "ns"));
      return element(
        "li",
        "",
        time,
        element("div", "", name, element("span", "place", attributesText(row.attrs))),
      );
    });
    byId("call-stack").replaceChildren(...frames);
  }
}
