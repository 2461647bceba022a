/* The page. Every control changes the state, and every panel is drawn from it.
 *
 * The scripts are plain ones that share one scope, because a page opened from a file cannot load
 * modules. tsc checks the names that they take from each other.
 */
"use strict";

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
    this.search = /** @type {HTMLInputElement} */ (byId("search"));
    /** The pick that the flat table was last scrolled to. */
    this.revealed = "";
  }

  /** Whether the chosen runs have single calls. */
  get hasCalls() {
    return this.toolbar?.chosen?.runs.every(({ kind }) => kind === "calls") ?? false;
  }

  get duration() {
    return Math.max(0, ...(this.toolbar?.chosen?.runs ?? []).map(({ duration }) => duration ?? 0));
  }

  /** @param {State} state */
  isSelection({ selector, under }) {
    return Boolean(selector || under.length || this.profile.selector);
  }

  /** @param {State} state */
  views({ selector }) {
    const { server, profile } = this;
    /** @type {[View, string, unknown][]} */
    const all = [
      ["flame", "Flame graph", true],
      ["timeline", "Timeline", server && this.duration],
      ["changes", "Changes", server || profile.base],
      ["history", "History", server],
      ["selection-callers", "Callers of the selection", server ? selector : profile.selector],
      ["subtree", "Subtree", true],
      ["callers", "Callers", true],
    ];
    return offered(all);
  }

  tabs() {
    /** @type {[Tab, string, unknown][]} */
    const all = [
      ["callers", "Callers", true],
      ["subtree", "Subtree", true],
      ["parameters", "Parameters", true],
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
  act(action, frame) {
    const { state } = this;
    const target = frame ?? { name: state.pick, qualifier: state.qualifier };
    if (this.server && target.name) this.go(frameActions(state, target)[action]);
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
    const given = this.address.state;
    this.paint(given);
    if (this.toolbar && !this.toolbar.isReady(given)) return;
    const view = this.views(given).some(([each]) => each === given.view) ? given.view : "flame";
    const tab = this.tabs().some(([each]) => each === given.tab) ? given.tab : "callers";
    this.state = { ...given, view, tab };
    this.loadFlat(this.state);

    const { flat } = this;
    const first = given.pick
      ? null
      : flat && firstPick(flat.root, view === "changes", this.isSelection(given));
    const state = (this.state = first
      ? { ...this.state, pick: first.name, qualifier: first.qualifier }
      : this.state);
    const row = flat?.root.children.find(({ frame }) => this.isPicked(frame));
    const gone =
      view === "changes" &&
      Boolean(state.base || !this.server) &&
      Boolean(row?.before) &&
      !row?.total;
    this.showHeading(state);
    this.toolbar?.show(state);
    this.selectorBox?.show(state);
    this.picture.show(state);
    this.picture.showMatches(state, flat);
    if (flat) this.showFlat(flat, state);
    if (flat || (state.pick && view !== "changes")) this.details.show(state, row?.frame, gone);
  }

  /** @param {State} state */
  loadFlat(state) {
    const compared = state.view === "changes" && [state.base, state.old, state.new];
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
    this.table.show(flat, state, state.view === "changes");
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

    const runs = this.toolbar?.chosen?.runs;
    const metrics = runs?.[0].metrics.split(/, ?/) ?? profile.metrics.map(({ name }) => name);
    fillSelect(
      "metric",
      metrics.map((name, index) => [index ? name : "", name]),
      state.metric,
    );
    byId("metric").hidden = metrics.length < 2 && !state.metric;
    this.levels.show(/** @type {[LevelName, string][]} */ (Object.entries(LEVEL_TITLES)), state.by);
    if (this.search.value !== state.search) this.search.value = state.search;
  }

  /** @param {State} state */
  paint({ theme, large }) {
    const dark = theme ? theme === "dark" : darkSystem.matches;
    this.palette.dark = dark;
    Object.assign(document.documentElement.dataset, { theme: dark ? "dark" : "light", large });
    byId("theme").textContent = dark ? "Light theme" : "Dark theme";
    for (const part of ["picture", "details"])
      byId(`enlarge-${part}`).ariaPressed = String(large === part);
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
    "/": () => page.search.select(),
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
  const { search, go, table } = page;
  search.addEventListener("input", () => go({ search: search.value }, true));
  search.addEventListener("keydown", ({ key }) => {
    const best = key === "Enter" ? table.best(search.value) : null;
    if (best) {
      page.pick(best);
      table.reveal();
      table.grid.table.focus();
    }
    if (key !== "Escape") return;
    go({ search: "" }, true);
    byId("flame").focus();
  });
  const metric = /** @type {HTMLSelectElement} */ (byId("metric"));
  metric.addEventListener("change", () => go({ metric: metric.value, sum: "" }));
  byId("theme").addEventListener("click", () => page.flipTheme());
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
