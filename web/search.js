/* The search box: what its matches cost together, and their rows that the flat table lacks. */
"use strict";
/* exported Search */

class Search {
  /** @param {Page} page */
  constructor(page) {
    const { go } = page;
    this.page = page;
    this.panel = new Panel("matches");
    this.input = /** @type {HTMLInputElement} */ (byId("search"));
    /** @type {{flat: Costs, extended: Costs} | null} A cut table, and it with the latest matches. */
    this.found = null;
    this.input.addEventListener("input", () => go({ search: this.input.value }, true));
    this.input.addEventListener("keydown", ({ key }) => {
      if (key === "Enter") this.pickBest();
      if (key !== "Escape") return;
      go({ search: "" }, true);
      byId("flame").focus();
    });
  }

  async pickBest() {
    const { page, input } = this;
    const typed = input.value;
    if (page.flat && hasOthers(page.flat.root)) await this.panel.finished;
    const best = input.value === typed && page.table.best(typed);
    if (!best) return;
    page.pick(best);
    page.table.reveal();
    page.table.grid.table.focus();
  }

  /** @param {Costs} flat gives it with the matches that its cut left out */
  extend(flat) {
    return this.page.state.search.trim() && this.found?.flat === flat ? this.found.extended : flat;
  }

  /**
   * The sum is always of the whole selection, whatever the view and the zoom.
   * @param {State} state
   * @param {Costs | null} flat
   */
  show(state, flat) {
    const { page, panel, input } = this;
    if (input.value !== state.search) input.value = state.search;
    panel.root.hidden = !state.search.trim();
    if (panel.root.hidden || !flat) return panel.cancel();
    panel.load([selection(state), state.by, state.search], async (work) => {
      const matches = await work.get(page.source.matches(work, state, flat));
      const output = byId("matched");
      /* A report names a command only where it cannot give the whole answer itself. */
      const none = !page.server && work.commands.length ? "No listed name" : "No name";
      output.textContent = matches ? this.describe(state, matches, flat.unit) : `${none} matches`;
      output.title = work.commands.join("\n");
      if (matches?.rows?.length) this.addRows(flat, matches.rows);
    });
  }

  /**
   * @param {Costs} flat
   * @param {TreeNode[]} rows
   */
  addRows(flat, rows) {
    const listed = new Set(flat.root.children.map(({ frame }) => frame));
    const root = new TreeNode(null, null).set(flat.root);
    root.children = [...flat.root.children, ...rows.filter(({ frame }) => !listed.has(frame))];
    this.found = { flat, extended: { ...flat, root } };
    this.page.render();
  }

  /**
   * @param {State} state
   * @param {Matches} matches
   * @param {string} unit
   */
  describe(state, { least, most, whole, before = null, estimated = false }, unit) {
    /** @param {(cost: number) => string} text */
    const range = (text) =>
      [...new Set([least, most ?? least].map((cost) => marked(text(cost), +estimated)))].join(
        " to ",
      );
    const costs = (most === null ? "at least " : "") + range((cost) => costText(cost, unit));
    if (before !== null)
      return `Matches: ${costText(before, unit)} → ${costs} (${growthText(before, least)})`;
    const scope = this.page.isSelection(state) ? "the selection" : "the whole profile";
    const side = !state.compares ? "" : this.page.server ? ", on either side" : ", on the new side";
    return `Matches: ${costs}, ${range((cost) => shareText(cost, whole))} of ${scope}${side}`;
  }
}
