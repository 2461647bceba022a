/* The upper panel: a flame graph, the timeline or the history, and the line that describes it. */
"use strict";
/* exported Picture */

/* A narrower frame would take less than a pixel of a wide screen. */
const VISIBLE_SHARE = 0.0003;
/* Where each question reads single calls, a finer tree costs no more, and answers most zooms too. */
const FINE_SHARE = 0.00003;
const FLAME_LEVELS = 300;
const PIXELS_IN_BUCKET = 3;
const TIMELINE_CUT = { limit: 32, depth: 64 };

class Picture {
  /** @param {Page} page */
  constructor(page) {
    const { go, palette } = page;
    this.page = page;
    this.panel = new Panel("picture");
    /** @type {Switch<View>} */
    this.views = new Switch("views", (view) => this.choose(view));
    /** @type {Costs} */
    this.costs = { root: new TreeNode(null, null), metric: "", unit: "" };
    /** What the flame graph's tree is of, whatever the zoom, and whether it is a comparison. */
    this.subject = "";
    this.compares = false;
    /** The zoom that the tree was asked for, and the share of that frame below which it was cut. */
    this.cut = { zoom: /** @type {string[]} */ ([]), share: VISIBLE_SHARE };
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
      isMarked: ({ frame }) => page.state.by === "function" && page.isPicked(frame),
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
    const graph = view === "changes" && !state.compares ? "prompt" : "flame";
    const part = view === "timeline" || view === "history" ? view : graph;
    for (const id of ["flame", "timeline", "history", "prompt"]) byId(id).hidden = id !== part;
    byId("status").hidden = part === "history" || part === "prompt";
    byId("reset").hidden = !this.isZoomed;
    byId("legend").hidden = !state.compares;
    byId("sides").hidden = view !== "changes" || !page.server;
    byId("selections").hidden = state.base !== "";
    byId("navigation").hidden = view !== "timeline";
    byId("to-window").hidden = !state.from && !state.to;
    if (part === "flame") return this.showFlame(state, /** @type {TreeKind} */ (view));
    if (part === "prompt") return this.showPrompt(state);
    const { server, toolbar } = page;
    if (!server || !toolbar) return;
    if (view === "timeline") return this.showTimeline(server, state);
    const across = toolbar.acrossRuns(state);
    this.panel.load([view, selection(across), state.thread, toolbar.version], (work) => {
      this.noteThread(work, across);
      return showHistory(work, server, across, toolbar);
    });
  }

  /** Drops the tree at hand, which no longer answers any zoom. */
  forget() {
    this.subject = "";
  }

  /**
   * Says what a comparison still needs.
   * @param {State} state
   */
  showPrompt({ old, new: given, selector, pick }) {
    const subject = selector ? "the selected calls" : pick ? `the calls of ${pick}` : "the calls";
    this.panel.clear();
    byId("prompt").textContent = nameText(
      old || given
        ? "Fill in the other side too, or type a selector, whose other calls then make that side."
        : `Choose a run to compare with, or type after "new" which of ${subject} to compare with the rest.`,
    );
  }

  /**
   * @param {Work} work
   * @param {State} asked
   */
  noteThread(work, asked) {
    const { thread } = this.page.address.state;
    if (thread && !asked.thread)
      work.addNote(
        `All threads count here: ${thread} has no name of its own to find it by in other runs.`,
      );
  }

  /**
   * Whether the tree at hand has every frame that a zoom is wide enough to show.
   * @param {string[]} zoom
   */
  answers(zoom) {
    const { root } = this.flame;
    const [asked, zoomed] = [follow(root, this.cut.zoom), follow(root, zoom)];
    if (zoomed.depth < zoom.length || this.cut.zoom.some((step, at) => step !== zoom[at]))
      return false;
    /* A comparison is cut by its changes, so its widths say nothing about what is missing. */
    const largestCut = this.compares ? Infinity : this.cut.share * asked.weight;
    const visible = VISIBLE_SHARE * zoomed.weight;
    let complete = true;
    walk(zoomed, ({ frame, weight, depth }) => {
      const tooDeep = depth > asked.depth + FLAME_LEVELS;
      if (!frame && weight > visible && (tooDeep || largestCut > visible)) complete = false;
      return complete;
    });
    return complete;
  }

  /**
   * A zoom is drawn at once from the tree at hand, and then from its own answer if that would
   * show more.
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
      page.address.state.thread,
    ]);
    if (ofPicked && !state.pick) return flame.show(new TreeNode(null, null), []);
    if (subject === this.subject && flame.zoomed !== follow(flame.root, state.zoom))
      flame.show(flame.root, state.zoom);
    flame.draw();
    const isAnswered = subject === this.subject && this.answers(state.zoom);
    const zoom = isAnswered ? this.cut.zoom : state.zoom;
    const share = readsCalls(state) ? FINE_SHARE : VISIBLE_SHARE;
    this.panel.load([subject, page.server && zoom], async (work) => {
      const min = `${+(100 * share).toPrecision(3)}%`;
      this.noteThread(work, state);
      const costs = await work.get(
        page.source.tree(work, state, kind, { min, levels: FLAME_LEVELS, zoom }),
      );
      Object.assign(this, { costs, subject, compares: kind === "changes", cut: { zoom, share } });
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
      timeline.show(rows, frames, threadTitles(rows, page.toolbar?.chosen?.threads ?? [], state));
      this.describeSlice(null);
      reveal();
      if (!state.selector || !page.hasCalls) timeline.density = [];
      else {
        /** @type {Answer<Bucket>} */
        const starts = await server.ask(work.withoutNotes(), "breakdown", {
          ...scope,
          key: "@start",
          buckets,
        });
        timeline.density = starts.rows;
      }
      timeline.draw();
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

/**
 * The titles of a timeline's threads. Its rows have only their names, but come in the order of the
 * list of threads, so namesakes are told apart by that order wherever all of them are accounted for.
 * @param {TimelineRow[]} rows
 * @param {ThreadRow[]} all
 * @param {State} state
 */
function threadTitles(rows, all, { thread: chosen }) {
  const nameOf = (/** @type {ThreadRow} */ { name, tid }) => String(name ?? tid ?? "(thread)");
  const shown = rows.filter(({ depth }) => !depth);
  const threads = all.filter((each) =>
    chosen ? [String(each.tid), each.name].includes(chosen) : each.name !== "async",
  );
  const byCalls = [...threads].sort((a, b) => (b.calls ?? 0) - (a.calls ?? 0));
  const busiest = new Set(byCalls.slice(0, TIMELINE_CUT.limit));
  const candidates = threads.filter((each) => busiest.has(each));
  const inOrder = threads.every(({ lanes }) => lanes === 1) && candidates.length === shown.length;
  return shown.map(({ name }, index) => {
    const named = threads.filter((each) => nameOf(each) === name);
    const own = named.length === 1 ? named[0] : inOrder ? candidates[index] : undefined;
    if (!own || nameOf(own) !== name) return nameText(`Thread ${name}`);
    const thread = [own.name ?? (own.tid === null && name), own.tid];
    const process = [own.process, own.pid].filter((part) => part !== null).join(" ");
    const title = thread.filter((part) => part !== null && part !== false).join(" ");
    return nameText(`Thread ${title}${process && ` in process ${process}`}`);
  });
}
