/* The upper panel: a flame graph, the timeline or the history, and the line that describes it. */
"use strict";
/* exported Picture */

/* A narrower frame would take less than a pixel of a wide screen. */
const FLAME_CUT = { min: "0.03%", levels: 300 };
const PIXELS_IN_BUCKET = 3;
const TIMELINE_CUT = { limit: 32, depth: 64 };

class Picture {
  /** @param {Page} page */
  constructor(page) {
    const { go, palette } = page;
    this.page = page;
    this.panel = new Panel("picture");
    this.matches = new Panel("matches");
    /** @type {Switch<View>} */
    this.views = new Switch("views", (view) => this.choose(view));
    /** @type {Costs} */
    this.costs = { root: new TreeNode(null, null), metric: "", unit: "" };
    /** What the flame graph's tree is of, whatever the zoom, and whether it is a comparison. */
    this.subject = "";
    this.compares = false;
    /** The call that the timeline was last scrolled to. */
    this.revealed = "";
    this.flame = new Flame(byId("flame"), {
      figure: ({ before, total, marks }) =>
        marked(
          this.compares ? growthText(before, total) : costText(total, this.costs.unit),
          marks & Mark.ESTIMATED,
        ),
      colour: (node, pale) =>
        page.searchPaint(node.frame) ??
        (this.compares ? palette.ofChange(node) : palette.ofFrame(node.frame, pale)),
      isPicked: page.isPicked,
      point: (node) => this.describeNode(node),
      choose: (node) => this.zoomTo(node),
      menu: page.menu,
    });
    this.timeline = new Timeline(byId("timeline"), {
      colour: ({ frame, row }) =>
        page.searchPaint(frame) ?? palette.ofFrame(row.selected ? frame : null),
      isPicked: ({ row }) => String(row.id) === page.state.call,
      point: (slice) => this.describeSlice(slice),
      choose: ({ row, frame }) => {
        this.revealed = String(row.id);
        go({
          by: "function",
          pick: row.name,
          qualifier: frame?.qualifier,
          tab: "calls",
          call: this.revealed,
        });
      },
      menu: (frame, event) => page.menu(page.state.by === "function" ? frame : null, event),
      setSpan: (span) => go({ span: span.join("-") }, true),
      setWindow: ([from, to]) => go({ from: String(from), to: String(to), zoom: [] }),
    });
    const { timeline } = this;
    const actions = {
      "zoom-in": () => timeline.zoom(1 / 2),
      "zoom-out": () => timeline.zoom(2),
      earlier: () => timeline.pan(-1 / 2),
      later: () => timeline.pan(1 / 2),
      "to-window": () => timeline.window && go({ span: timeline.window.join("-") }),
      "set-window": () => timeline.host.setWindow(timeline.span),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
    onClick(byId("reset"), () => {
      this.reset();
      byId(page.state.view === "timeline" ? "timeline" : "flame").focus();
    });
  }

  /** The frame that the keys act on. */
  get current() {
    const { view, by } = this.page.state;
    return view !== "timeline"
      ? this.flame.current
      : by === "function"
        ? this.timeline.current
        : null;
  }

  get isZoomed() {
    const { view, span, zoom } = this.page.state;
    return view === "timeline" ? span !== "" : view !== "history" && zoom.length > 0;
  }

  reset() {
    this.page.go(this.page.state.view === "timeline" ? { span: "" } : { zoom: [] });
  }

  /** @param {View} view */
  choose(view) {
    const { state, toolbar, go } = this.page;
    const needsBase = view === "changes" && !state.base && !state.old && !state.new;
    go({ view, zoom: [], base: needsBase ? (toolbar?.previous ?? "") : state.base });
  }

  /** @param {TreeNode} node */
  zoomTo(node) {
    const { state, go } = this.page;
    /* A flame graph of the picked frame would be replaced by picking another. */
    const picks = node.frame && state.view !== "subtree" && state.view !== "callers";
    go({ zoom: pathOf(node), ...(picks && this.page.picking(node.frame)) });
  }

  /** @param {State} state */
  show(state) {
    const { page } = this;
    const { view } = state;
    this.views.show(page.views(state), view);
    const part = view === "timeline" || view === "history" ? view : "flame";
    for (const id of ["flame", "timeline", "history"]) byId(id).hidden = id !== part;
    byId("status").hidden = part === "history";
    byId("reset").hidden = !this.isZoomed;
    byId("legend").hidden = view !== "changes";
    byId("sides").hidden = view !== "changes" || !page.server;
    byId("selections").hidden = state.base !== "";
    byId("navigation").hidden = view !== "timeline";
    byId("to-window").hidden = !state.from && !state.to;
    if (part === "flame") return this.showFlame(state, /** @type {TreeKind} */ (view));
    const { server, go, toolbar } = page;
    if (server && view === "timeline") this.showTimeline(server, state);
    else if (server)
      this.panel.load([view, selection(state), toolbar?.latest], (work) =>
        showHistory(work, server, state, go),
      );
  }

  /**
   * A zoom is drawn at once from the tree at hand, and then from its own answer.
   * @param {State} state
   * @param {TreeKind} kind
   */
  showFlame(state, kind) {
    const { page, flame } = this;
    const ofPicked = kind === "subtree" || kind === "callers";
    const compared = kind === "changes" && [state.base, state.old, state.new];
    const subject = JSON.stringify([
      kind,
      (ofPicked ? picked : selection)(state),
      state.by,
      compared,
    ]);
    if (ofPicked && !state.pick) return flame.show(new TreeNode(null, null), []);
    if (subject === this.subject && flame.zoomed !== follow(flame.root, state.zoom))
      flame.show(flame.root, state.zoom);
    flame.draw();
    this.panel.load([subject, page.server && state.zoom], async (work) => {
      const costs = await work.get(
        page.source.tree(work, state, kind, { ...FLAME_CUT, zoom: state.zoom }),
      );
      Object.assign(this, { costs, subject, compares: kind === "changes" });
      page.palette.learn(state, framesOf(costs.root));
      flame.show(costs.root, page.state.zoom);
    });
  }

  /**
   * A pan or a zoom moves the calls at hand at once, and then asks for the new span.
   * @param {ServerSource} server
   * @param {State} state
   */
  showTimeline(server, state) {
    const { page, timeline } = this;
    timeline.end = page.duration + 1;
    const [from, to] = state.span.split("-").map(Number);
    timeline.span = 0 <= from && from < to ? [from, to] : [0, timeline.end];
    timeline.window = state.from || state.to ? [+state.from, +state.to || timeline.end] : null;
    timeline.draw();
    const times = timeline.span.map(String);
    const scope = selection({
      ...state,
      from: times[0],
      to: times[1],
      sum: "",
      metric: page.hasCalls ? "" : state.metric,
    });
    const pixels = timeline.scroller.clientWidth;
    const buckets = Math.ceil(pixels / (page.hasCalls ? PIXELS_IN_BUCKET : 3 * PIXELS_IN_BUCKET));
    const reveal = () => {
      if (this.revealed !== page.state.call) timeline.revealPicked();
      this.revealed = page.state.call;
    };
    this.panel.load([scope, buckets], async (work) => {
      /** @type {Answer<TimelineRow>} */
      const { rows, unit } = await server.ask(work, "timeline", {
        ...scope,
        buckets,
        ...TIMELINE_CUT,
      });
      const frames = server.frames(state.run, "function");
      this.costs.unit = unit ?? this.costs.unit;
      this.subject = "";
      page.palette.learn(
        { ...state, by: "function" },
        rows.filter(({ id }) => id).map((row) => frames.of(row)),
      );
      timeline.show(rows, frames);
      this.describeSlice(null);
      reveal();
      if (!state.selector || !page.hasCalls) timeline.density = [];
      else {
        const notes = new Set(work.notes);
        /** @type {Answer<Bucket>} */
        const starts = await server.ask(work, "breakdown", { ...scope, key: "@start", buckets });
        timeline.density = starts.rows;
        work.notes = notes;
      }
      timeline.draw();
    });
  }

  /**
   * The sum is always of the whole selection, whatever the view and the zoom.
   * @param {State} state
   * @param {Costs | null} flat
   */
  showMatches(state, flat) {
    const output = byId("matched");
    this.matches.root.hidden = !state.search.trim();
    if (this.matches.root.hidden || !flat) return this.matches.cancel();
    this.matches.load([selection(state), state.by, state.search], async (work) => {
      const matches = matcherOf(state.search);
      const whole = flat.root.total;
      const bounds = flat.root.children.some(({ frame }) => !frame || matches(frame))
        ? await work.get(this.page.source.matches(work, state, flat))
        : [];
      const [costs, shares] = [
        (/** @type {number} */ cost) => costText(cost, flat.unit),
        (/** @type {number} */ cost) => shareText(cost, whole),
      ].map((text) => [...new Set(bounds.map(text))].join(" to "));
      const scope = this.page.isSelection(state) ? "the selection" : "the whole profile";
      output.textContent = bounds.length
        ? `Matches: ${costs}, ${shares} of ${scope}`
        : "No name matches";
      output.title = work.commands.join("\n");
    });
  }

  /**
   * @param {string} name
   * @param {string} place
   * @param {(string | number | false)[]} figures
   */
  describe(name, place, figures) {
    byId("status").replaceChildren(
      element("strong", "", name),
      element("span", "place", place),
      element("span", "figures", figures.filter(Boolean).join(" · ")),
    );
  }

  /** @param {TreeNode} node */
  describeNode({ frame, label, calls, self, total, before, marks }) {
    const { unit, root } = this.costs;
    const estimated = marks & Mark.ESTIMATED;
    const totalText = marked(costText(total, unit), estimated);
    const figures = this.compares
      ? [
          `${costText(before, unit)} → ${totalText}`,
          `${changeText(before, total, unit)} (${growthText(before, total)})`,
        ]
      : [
          `total ${totalText} (${shareText(total, root.total)})`,
          self !== null && `self ${marked(costText(self, unit), marks & Mark.SELF_ESTIMATED)}`,
          calls !== null && `calls ${marked(countText(calls), marks & Mark.CALLS_ESTIMATED)}`,
        ];
    this.describe(label, frame?.place() ?? "", [...figures, estimated && "estimated"]);
  }

  /** @param {Slice | null} slice */
  describeSlice(slice) {
    if (!slice || slice.line.kind === "thread") {
      const hint = "Drag to set the window of every view. Ctrl and the wheel zoom, and Shift pans.";
      return this.describe("", hint, []);
    }
    const { row, frame, line } = slice;
    const times = [
      `at ${instantText(row.start, row.duration / 10)}`,
      `for ${costText(row.duration, "ns")}`,
    ];
    if (frame) this.describe(frame.label, attributesText(row.attrs), times);
    else if (line.kind === "samples")
      this.describe("Samples", costText(row.total, this.costs.unit), times);
    else this.describe(`${countText(row.calls)} shorter calls`, "Zoom in to see them.", times);
  }
}
