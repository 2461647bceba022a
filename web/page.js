/* The page. Every control changes the state, and every panel is drawn from it.
 *
 * The scripts are plain ones that share one scope, because a page opened from a file cannot load
 * modules. tsc checks the names that they take from each other.
 */
"use strict";

/* Under any other metric, a run of calls has only samples. */
const CALL_METRICS = ["wall", "net", "cpu"];

const darkSystem = matchMedia("(prefers-color-scheme: dark)");

class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.server = profile.metrics ? null : new ServerSource(profile.database);
    /** @type {Source} */
    this.source = this.server ?? new FileSource(profile);
    this.palette = new Palette();
    const levels = /** @type {LevelName[]} */ (Object.keys(LEVEL_TITLES));
    this.address = new Address(
      {
        ...BLANK_STATE,
        by: levels[profile.firstLevel ?? 0],
        view: profile.base ? "changes" : "flame",
      },
      { by: levels },
      () => this.render(),
    );
    this.go = this.address.go;
    /** The address's state, with the view and the tab that there are, and a pick. */
    this.state = this.address.state;
    /** @type {Costs | null} The flat table's, unless it is being loaded. */
    this.flat = null;

    this.toolbar = this.server && new Toolbar(this, this.server);
    this.selectorBox = this.server && new SelectorBox(this, this.server);
    this.picture = new Picture(this);
    this.details = new Details(this);
    this.flatPanel = new Panel("profile-table");
    this.table = new FlatTable(byId("flat"), this, (sort) => this.go({ sort }, true));
    /** @type {Switch<LevelName>} */
    this.levels = new Switch("levels", (by) => this.setLevel(by));
    this.search = new Search(this);
    this.scopePanel = new Panel("scope");
    /** The server's latest word on whether the pick is outside the selection. */
    this.pickWasOutside = false;
    /** The pick that the flat table was last scrolled to. */
    this.revealed = "";
  }

  /** The names of the chosen run's metrics, its default first. */
  get metrics() {
    const [run] = this.toolbar?.chosen?.runs ?? [];
    return run ? metricsOf(run) : (this.profile.metrics?.map(({ name }) => name) ?? []);
  }

  /** The name of the chosen metric. */
  get metric() {
    return this.address.state.metric || this.metrics[0];
  }

  /** Whether the chosen runs have single calls, under the chosen metric. */
  get hasCalls() {
    const ofCalls = this.toolbar?.chosen?.runs.every(({ kind }) => kind === "calls") ?? false;
    return ofCalls && (this.address.state.sum !== "" || CALL_METRICS.includes(this.metric));
  }

  /** Whether the data is a call graph, which has neither durations nor attributes. */
  get isGraph() {
    const runs = this.toolbar?.chosen?.runs;
    return runs?.[0].kind === "graph" || this.profile.metrics?.[0].levels[0].edges.length > 0;
  }

  get duration() {
    return Math.max(0, ...(this.toolbar?.chosen?.runs ?? []).map(({ duration }) => duration ?? 0));
  }

  /** @param {State} state */
  isSelection({ selector, under }) {
    return Boolean(selector || under.length || this.profile.selector);
  }

  /** @param {State} state */
  views({ selector, by }) {
    const { server, profile } = this;
    /** @type {[View, string, unknown][]} */
    const all = [
      ["flame", "Flame graph", true],
      ["timeline", "Timeline", server && this.duration],
      ["changes", "Changes", server || profile.base],
      ["history", "History", server],
      ["selection-callers", "Above selection", server ? selector : profile.selector],
      ["subtree", `Below picked ${by}`, true],
      ["callers", `Above picked ${by}`, true],
    ];
    return offered(all);
  }

  tabs() {
    /** @type {[Tab, string, unknown][]} */
    const all = [
      ["callers", "Callers", true],
      ["subtree", "Subtree", true],
      ["parameters", "Parameters", !this.isGraph],
      ["calls", "Calls", this.hasCalls],
    ];
    return offered(all);
  }

  /** @param {Frame | null} frame */
  isPicked = (frame) => {
    const { pick, qualifier } = this.state;
    return frame?.name === pick && (!qualifier || frame.qualifier === qualifier);
  };

  /** @param {Frame | null} frame */
  picking(frame) {
    return frame && !this.isPicked(frame)
      ? { pick: frame.name, qualifier: frame.qualifier, call: "" }
      : {};
  }

  /** @param {Frame | null} frame */
  pick = (frame) => {
    const { view, zoom } = this.state;
    const ofPicked = view === "subtree" || view === "callers";
    if (frame)
      this.go({
        pick: frame.name,
        qualifier: frame.qualifier,
        ...this.picking(frame),
        zoom: ofPicked ? [] : zoom,
      });
  };

  /**
   * @param {"focus" | "hide" | "exclude"} action
   * @param {Frame | null | undefined} frame if not the picked one
   */
  async act(action, frame) {
    const { state, server, address } = this;
    const target = frame ?? { name: state.pick, qualifier: state.qualifier };
    if (!server || !target.name) return;
    const given = address.state;
    const isOutside =
      action === "focus" &&
      (this.isOutside(state, target) ??
        !(await server.hasFrame(new Work(), state, target).catch(() => true)));
    if (address.state === given) this.go(frameActions(state, target, isOutside)[action]);
  }

  /**
   * Whether the selection has no call of a frame, as for a caller above it. Null if the flat table
   * cannot tell.
   * @param {State} state
   * @param {FrameName} frame
   */
  isOutside(state, frame) {
    const { flat } = this;
    if (!this.server || !this.isSelection(state) || isAbout(state, frame)) return false;
    const isFrame = (/** @type {TreeNode} */ { frame: listed }) =>
      listed?.name === frame.name && (!frame.qualifier || listed.qualifier === frame.qualifier);
    if (flat?.root.children.some(isFrame)) return false;
    return !flat || hasOthers(flat.root) || (state.compares && !state.base) ? null : true;
  }

  /**
   * Asks the server where the flat table cannot tell. Until then, the pick is taken to be inside.
   * @param {State} state
   */
  locatePick(state) {
    const { server, scopePanel } = this;
    const frame = { name: state.pick, qualifier: state.qualifier };
    const known = state.pick !== "" && this.isOutside(state, frame);
    if (known !== null || !this.flat || !server) {
      scopePanel.clear();
      return known ?? false;
    }
    scopePanel.load([selection(state), state.by, frame], async (work) => {
      this.pickWasOutside = false;
      this.pickWasOutside = !(await server.hasFrame(work, state, frame));
      this.render();
    });
    return this.pickWasOutside;
  }

  /** Makes every panel ask again, since the database has changed. */
  forget() {
    for (const panel of Panel.all) panel.cancel();
    this.picture.forget();
  }

  /** @type {(frame: Frame | null, event: MouseEvent) => void} */
  menu = (frame, event) => {
    if (!frame || !this.server) return;
    showMenu(event, frame.label, [
      ["Focus: treat its calls as the whole program", () => this.act("focus", frame)],
      ["Hide: give its cost to its callers", () => this.act("hide", frame)],
      ["Exclude: drop it and all beneath it", () => this.act("exclude", frame)],
    ]);
  };

  /**
   * A frame's colour during a search.
   * @param {Frame | null} frame
   */
  searchPaint(frame) {
    const { state, palette } = this;
    if (!state.search.trim()) return null;
    return frame && matcherOf(state.search)(frame) ? palette.match : palette.neutral;
  }

  /** @param {LevelName} by */
  setLevel(by) {
    this.go({ by, zoom: [], pick: "", qualifier: "", call: "" });
  }

  render() {
    const { toolbar } = this;
    const given = this.address.state;
    this.paint(given);
    /* The address names its run, so that a link means the same after the next import. */
    if (toolbar?.latest && !given.run) return this.go({ run: String(toolbar.latest) }, true);
    toolbar?.load(given.run);
    if (toolbar && !toolbar.knows(given.run)) return;
    const view = this.views(given).some(([each]) => each === given.view) ? given.view : "flame";
    const tab = this.tabs().some(([each]) => each === given.tab) ? given.tab : "callers";
    const compares = view === "changes" && (!toolbar || hasSides(given));
    const scope = toolbar && compares && given.base ? toolbar.acrossRuns(given) : given;
    this.state = { ...scope, view, tab, compares };
    this.loadFlat(this.state);

    const { flat } = this;
    const first = !given.pick && flat && firstPick(flat.root, compares, this.isSelection(given));
    if (first) this.state = { ...this.state, pick: first.name, qualifier: first.qualifier };
    const state = (this.state = { ...this.state, pickIsOutside: this.locatePick(this.state) });
    const listed = flat && this.search.extend(flat);
    const row = listed?.root.children.find(({ frame }) => this.isPicked(frame));
    const gone = compares && Boolean(state.base || !toolbar) && Boolean(row?.before) && !row?.total;
    this.showHeading(state);
    toolbar?.show(given);
    this.selectorBox?.show(state);
    this.picture.show(state);
    this.search.show(state, flat);
    if (listed) this.showFlat(listed, state);
    if (flat || (state.pick && !compares)) this.details.show(state, row?.frame, gone);
  }

  /** @param {State} state */
  loadFlat(state) {
    const compared = state.compares && [state.base, state.old, state.new];
    this.flatPanel.load(
      [selection(state), state.by, compared],
      async (work) => {
        this.flat = null;
        this.flat = await work.get(this.source.flat(work, state));
        Panel.share(work.notes);
        this.selectorBox?.showError(null);
        this.render();
      },
      (error) => {
        Panel.share([]);
        this.selectorBox?.showError(error);
        this.details.show({ ...this.state, pick: "" }, null, false);
      },
    );
  }

  /**
   * @param {Costs} flat
   * @param {State} state
   */
  showFlat(flat, state) {
    const { inputs } = this.table;
    this.table.show(flat, state, Boolean(state.compares));
    const pick = JSON.stringify([this.address.state.pick, state.qualifier]);
    const moved = pick !== this.revealed || inputs[0] !== flat;
    this.revealed = pick;
    if (moved && this.address.state.pick) this.table.reveal();
    else this.table.grid.draw();
  }

  /** @param {State} state */
  showHeading(state) {
    const { profile, flat, server } = this;
    const selector = server ? state.selector : profile.selector;
    const database = profile.database.replace(/^.*\//s, "");
    const title = nameText(selector ? `${selector} in ${database}` : database);
    document.title = `${title} · profdb`;
    byId("title").textContent = byId("title").title = server ? nameText(database) : title;
    byId("subtitle").textContent = byId("subtitle").title = [
      flat ? `${costText(flat.root.total, flat.unit)} ${nameText(flat.metric)}` : "…",
      profile.base && `compared with run ${nameText(profile.base)}`,
      nameText((profile.options ?? []).map(shellWord).join(" ")),
    ]
      .filter(Boolean)
      .join(" · ");

    const { metrics } = this;
    fillSelect(
      "metric",
      metrics.map((name, index) => [index ? name : "", name]),
      state.metric === metrics[0] ? "" : state.metric,
    );
    byId("metric").hidden = metrics.length < 2 && this.metric === metrics[0];
    this.levels.show(/** @type {[LevelName, string][]} */ (Object.entries(LEVEL_TITLES)), state.by);
  }

  /** @param {State} state */
  paint({ theme, large }) {
    const dark = theme ? theme === "dark" : darkSystem.matches;
    this.palette.dark = dark;
    Object.assign(document.documentElement.dataset, { theme: dark ? "dark" : "light", large });
    byId("theme").textContent = dark ? "Light theme" : "Dark theme";
    for (const part of ["picture", "details"])
      byId(`enlarge-${part}`).textContent = large === part ? "Shrink" : "Enlarge";
  }

  /** @param {State["large"]} part */
  enlarge(part) {
    this.go({ large: this.state.large === part ? "" : part }, true);
  }

  flipTheme() {
    this.go({ theme: this.palette.dark ? "light" : "dark" }, true);
  }
}

/**
 * @template Value
 * @param {[Value, string, unknown][]} choices each with whether it is on offer
 * @returns {[Value, string][]}
 */
function offered(choices) {
  return choices.filter(([, , isOffered]) => isOffered).map(([value, label]) => [value, label]);
}

/**
 * The frame whose details are shown at first: the one that grew the most, the one that is selected,
 * or else the one that spends the most itself.
 * @param {TreeNode} flat
 * @param {boolean} compares
 * @param {boolean} isSelection
 */
function firstPick(flat, compares, isSelection) {
  /** @param {TreeNode} node */
  const claim = ({ self, total, before }) =>
    compares ? (total ?? 0) - (before ?? 0) : ((isSelection ? total : self) ?? 0);
  const nodes = flat.children.filter(({ frame }) => frame);
  return nodes.reduce((best, node) => (claim(node) > claim(best) ? node : best), nodes[0])?.frame;
}

/** @param {Page} page */
function listenToKeys(page) {
  const { go, picture, table, details } = page;
  const current = () =>
    picture.current ?? (table.grid.current ?? details.table.grid.current)?.frame;
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    "/": () => page.search.input.select(),
    q: () => page.selectorBox?.input.select(),
    "?": () => /** @type {HTMLDialogElement} */ (byId("help")).showModal(),
    t: () => page.flipTheme(),
    1: () => page.setLevel("function"),
    2: () => page.setLevel("file"),
    3: () => page.setLevel("library"),
    s: () => go({ tab: "subtree" }),
    c: () => go({ tab: "callers" }),
    p: () => go({ tab: "parameters" }),
    l: () => page.hasCalls && go({ tab: "calls" }),
    f: () => page.act("focus", current()),
    h: () => page.act("hide", current()),
    x: () => page.act("exclude", current()),
    Escape: () => (picture.isZoomed ? picture.reset() : go({ search: "" }, true)),
  };
  document.addEventListener("keydown", (event) => {
    const action = actions[event.key];
    /* Whoever moves by keyboard means the cursor, wherever the mouse was left. */
    if (!action) for (const view of [picture.flame, picture.timeline]) view.hover(null);
    const typing =
      event.target instanceof Element && event.target.matches("input:not([type=radio]), select");
    const elsewhere = typing || document.querySelector("dialog[open]");
    if (!action || elsewhere || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  onClick(byId("show-help"), () => actions["?"]?.());
}

/** @param {Page} page */
function listen(page) {
  const { go } = page;
  const metric = /** @type {HTMLSelectElement} */ (byId("metric"));
  metric.addEventListener("change", () => go({ metric: metric.value, sum: "" }));
  onClick(byId("theme"), () => page.flipTheme());
  onClick(byId("enlarge-picture"), () => page.enlarge("picture"));
  onClick(byId("enlarge-details"), () => page.enlarge("details"));
  darkSystem.addEventListener("change", () => page.render());
  addEventListener("resize", () => page.render());
  addEventListener("pagehide", () => page.address.settle());
}

function start() {
  const page = new Page(JSON.parse(byId("profile").textContent ?? ""));
  document.body.className = page.server ? "explorer" : "report";
  listenToKeys(page);
  listen(page);
  page.render();
}

start();
