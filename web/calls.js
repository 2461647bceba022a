/* The picked function's slowest calls, and the backtrace of one of them. */
"use strict";
/* exported CallsTab, attributesText */

const MOST_CALLS = 200;

/** @param {CallRow["attrs"]} attrs */
function attributesText(attrs) {
  const pairs = Object.entries(attrs ?? {}).map(
    ([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  return nameText(pairs.join("  "));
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
    /** @type {Grid<CallRow>} */
    this.grid = new Grid(byId("call-rows"), {
      choose: ({ id }) => page.go({ call: String(id) }),
      decorate: ({ id }, row) => (row.ariaSelected = String(String(id) === this.shown)),
      menu: () => {},
    });
  }

  cancel() {
    this.slowest.cancel();
    this.backtrace.cancel();
  }

  /** @param {State} state */
  show(state) {
    this.slowest.load(picked(state), (work) => this.showSlowest(work, state));
    const listed = this.slowest.root.ariaBusy === "true" ? undefined : this.grid.items[0];
    this.shown = state.call || String(listed?.id ?? "");
    this.grid.draw();
    this.backtrace.root.hidden = !this.shown;
    if (this.shown) this.backtrace.load(this.shown, (work) => this.showBacktrace(work, state));
  }

  /**
   * @param {Work} work
   * @param {State} state
   */
  async showSlowest(work, state) {
    /** @type {Answer<CallRow>} */
    const { rows, unit } = await this.server.ask(work, "calls", {
      ...picked(state),
      limit: MOST_CALLS,
    });
    /** @type {[string, string, (row: CallRow) => string][]} */
    const columns = [
      ["Total", "number", ({ total }) => costText(total, unit)],
      ["Start", "number", ({ start }) => instantText(start, start / 1000)],
      ["Attributes", "name", ({ attrs }) => attributesText(attrs)],
    ];
    this.grid.setColumns(
      columns.map(([title, className, text]) => ({
        title,
        className,
        fill: (row, cell) => (cell.textContent = cell.title = text(row)),
      })),
    );
    this.grid.setItems(
      rows.filter(({ others }) => !others),
      0,
    );
    setTimeout(() => this.page.render());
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
    const locate = () => this.page.go({ view: "timeline", span, call, pick, qualifier, large: "" });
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
