/* The panel about the picked function: its subtree, its callers, its parameters and its calls. */
"use strict";
/* exported Details */

/* What a table starts with. Its "others" rows open, and ask for the rest. */
const TABLE_CUT = { min: "0.1%", levels: 100, zoom: [] };
/* Where each question reads single calls, a finer answer costs no more, and often saves a second. */
const FINE_TABLE_CUT = { ...TABLE_CUT, min: "0.001%" };

class Details {
  /** @param {Page} page */
  constructor(page) {
    const { server, go } = page;
    this.page = page;
    this.panel = new Panel("tree");
    this.fitHeading = keepNamesFitted(byId("heading"));
    this.parameters = new ParametersTab(page);
    this.calls = server && new CallsTab(page, server);
    /** @type {Switch<Tab>} */
    this.tabs = new Switch("tabs", (tab) => go({ tab }));
    this.table = new TreeTable(byId("branches"), page, server && ((node) => this.refine(node)));
    /** @type {(work: Work, cut: TreeCut) => Promise<Costs>} Asks for the tree that is shown. */
    this.ask = () => Promise.reject();
    for (const action of /** @type {const} */ (["focus", "hide", "exclude"]))
      onClick(byId(action), () => page.act(action, null));
  }

  /**
   * @param {State} state
   * @param {Frame | null | undefined} frame the picked one, if the flat table has it
   * @param {boolean} gone whether only the old side of the comparison has it
   */
  show(state, frame, gone) {
    const { page } = this;
    const { tab, pick } = state;
    byId("picked").dataset.name = byId("picked").title = nameText(pick || "Details");
    this.fitHeading();
    byId("outside").hidden = !pick || !state.pickIsOutside;
    byId("place").textContent = [gone && "gone; the old side is shown", frame?.place()]
      .filter(Boolean)
      .join(" · ");
    byId("actions").hidden = !page.server || !pick;
    this.tabs.show(page.tabs(), tab);
    const part = !pick ? "" : tab === "subtree" || tab === "callers" ? "tree" : tab;
    const parts = { tree: this.panel, parameters: this.parameters, calls: this.calls };
    for (const [id, each] of Object.entries(parts)) {
      byId(id).hidden = id !== part;
      if (id !== part) each?.cancel();
    }
    const asked = gone && page.server ? { ...state, run: state.base } : state;
    if (part === "tree") this.showTree(asked, /** @type {TreeKind} */ (tab));
    else if (part) (part === "calls" ? this.calls : this.parameters)?.show(asked);
  }

  /**
   * @param {State} state
   * @param {TreeKind} kind
   */
  showTree(state, kind) {
    const { page, table } = this;
    table.grid.draw();
    this.panel.load([kind, picked(state), state.by], async (work) => {
      const ask = (/** @type {Work} */ each, /** @type {TreeCut} */ cut) =>
        each.get(page.source.tree(each, state, kind, cut));
      const costs = await ask(work, readsCalls(state) ? FINE_TABLE_CUT : TABLE_CUT);
      this.ask = ask;
      table.show(costs, state.by);
      const [top] = costs.root.children;
      /* The direct callers or callees are what this table is opened for, so none is left out. */
      if (page.server && top && hasOthers(top)) await this.openOthers(work.aside(), top);
      table.grid.moveTo(0);
    });
  }

  /**
   * @param {Work} work
   * @param {TreeNode} node
   */
  async openOthers(work, node) {
    const zoom = pathOf(node);
    const { root } = await this.ask(work, { zoom, min: "0", levels: 1 });
    this.table.replaceOthers(node, follow(root, zoom));
  }

  /** @param {TreeNode} node has an "others" row that is being opened */
  refine(node) {
    this.panel.extend((work) => this.openOthers(work, node));
  }
}
