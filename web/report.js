/* The page: what is chosen, and how each panel shows it.
 *
 * The scripts are plain ones that share one scope, because a page opened from a file cannot load
 * modules. tsc checks the names that they take from each other.
 */
"use strict";

/**
 * @typedef {"all" | "changes" | "selection" | "subtree" | "callers"} View
 * @typedef {"subtree" | "callers" | "parameters"} Tab
 */

const LEVEL_TITLES = { function: "Function", file: "File", library: "Library" };

/** One level of the profile, ready to be shown. */
class Layer {
  /** @param {Level} level */
  constructor(level) {
    this.level = level;
    this.names = level.frames.map((frame) => nameText(frame[0]));
    this.palette = new Palette(level);
    this.flat = flatNodes(level.flat);
    this.tree = treeOf(level.tree);
    this.changes = level.changes && {
      flat: flatNodes(level.changes.flat),
      tree: treeOf(level.changes.tree),
    };
    /** The frame whose details are shown: at first, the one that spends the most itself. */
    this.picked = this.flat.reduce(
      (best, node) => (node.frame >= 0 && (node.self ?? 0) > (best.self ?? -1) ? node : best),
      new TreeNode(null, ROOT),
    ).frame;
  }

  /** @param {"subtree" | "callers"} kind */
  branches(kind) {
    const rows = this.level.branches[this.picked]?.[kind];
    if (rows?.length) return treeOf(rows);
    const marks = this.level.whole
      ? 0
      : Mark.ESTIMATED | Mark.SELF_ESTIMATED | Mark.CALLS_ESTIMATED;
    const root = (kind === "subtree" ? subtreeOf : callersOf)(this.tree, this.picked, marks);
    const known = this.flat.find(({ frame }) => frame === this.picked);
    if (known) makeUp(root, known, marks);
    return root;
  }

  /**
   * @param {number} frame
   * @param {boolean} [brief] leaves out the folders, and the library where there is a file
   */
  place(frame, brief) {
    const [, file, line, library] = this.level.frames[frame] ?? [];
    const parts = [file && line ? `${file}:${line}` : file, library].filter(Boolean);
    return nameText(brief ? (parts[0] ?? "").replace(/^.*[/\\]/s, "") : parts.join(" · "));
  }
}

class Page {
  /** @param {Profile} profile */
  constructor(profile) {
    this.profile = profile;
    /** @type {Map<string, Layer>} */
    this.layers = new Map();
    this.layer = this.layerOf(profile.levels[profile.firstLevel].name);
    /** @type {View} */
    this.view = profile.base === null ? "all" : "changes";
    /** @type {Tab} */
    this.tab = "callers";
    /** @type {boolean[] | null} By frame, during a search. */
    this.found = null;
    this.search = /** @type {HTMLInputElement} */ (byId("search"));

    /** @type {TableHost} */
    const host = {
      name: (node) => this.name(node),
      place: (node, brief) => this.layer.place(node.frame, brief),
      isPicked: (node) => node.frame >= 0 && node.frame === this.layer.picked,
      choose: (node) => this.pick(node.frame),
    };
    this.flat = new FlatTable(byId("flat"), host);
    this.branches = new TreeTable(byId("branches"), host);
    this.flame = new Flame(byId("flame"), {
      label: host.name,
      figure: (node) =>
        marked(
          this.view === "changes"
            ? growthText(node.before, node.total)
            : costText(node.total, profile.unit),
          node.marks & Mark.ESTIMATED,
        ),
      colour: (node) => this.colour(node),
      isPicked: host.isPicked,
      point: (node) => this.describe(node),
      choose: (node) => this.chooseInFlame(node),
    });
    this.levels = new Switch(
      "levels",
      profile.levels.map(({ name }) => [name, LEVEL_TITLES[name]]),
      (name) => this.setLevel(name),
    );
    this.views = new Switch("views", this.viewChoices(), (view) => this.setView(view));
    /** @type {[Tab, string][]} */
    const tabs = [
      ["subtree", "Subtree"],
      ["callers", "Callers"],
      ["parameters", "Parameters"],
    ];
    this.tabs = new Switch("tabs", tabs, (tab) => this.setTab(tab));
  }

  viewChoices() {
    const { base, selector } = this.profile;
    /** @type {[View, string][]} */
    const choices = [["all", selector === null ? "Whole profile" : "Selection"]];
    if (base !== null) choices.push(["changes", "Changes"]);
    if (this.layer.level.callers) choices.push(["selection", "Callers of the selection"]);
    choices.push(["subtree", "Subtree"], ["callers", "Callers"]);
    return choices;
  }

  /** @param {string} name */
  layerOf(name) {
    const { levels } = this.profile;
    const layer =
      this.layers.get(name) ?? new Layer(levels.find((level) => level.name === name) ?? levels[0]);
    this.layers.set(name, layer);
    return layer;
  }

  /** @param {TreeNode} node */
  name({ frame }) {
    return frame === ROOT ? "all" : frame === OTHERS ? "(others)" : this.layer.names[frame];
  }

  /** @param {TreeNode} node */
  colour(node) {
    const { palette } = this.layer;
    if (this.found) return this.found[node.frame] ? palette.match : palette.neutral;
    return this.view === "changes" ? palette.ofChange(node) : palette.ofFrame(node.frame);
  }

  /** @param {TreeNode} node is described under the flame graph */
  describe(node) {
    const { unit } = this.profile;
    const { calls, self, total, before, marks } = node;
    const estimated = marks & Mark.ESTIMATED;
    const totalText = marked(costText(total, unit), estimated);
    const figures =
      this.view === "changes"
        ? [
            `${costText(before, unit)} → ${totalText}`,
            `${changeText(before, total, unit)} (${growthText(before, total)})`,
          ]
        : [
            `total ${totalText} (${shareText(total, this.flame.root.total)})`,
            self !== null && `self ${marked(costText(self, unit), marks & Mark.SELF_ESTIMATED)}`,
            calls !== null && `calls ${marked(countText(calls), marks & Mark.CALLS_ESTIMATED)}`,
          ];
    byId("status").replaceChildren(
      element("strong", "", this.name(node)),
      element("span", "place", this.layer.place(node.frame)),
      element(
        "span",
        "figures",
        [...figures, estimated && "estimated"].filter(Boolean).join(" · "),
      ),
    );
    byId("reset").hidden = this.flame.zoomed === this.flame.root;
  }

  /** @param {string} name */
  setLevel(name) {
    this.layer = this.layerOf(name);
    this.layer.palette.dark = isDark();
    this.levels.show(this.layer.level.name);
    this.found = null;
    this.setView(this.view);
    this.showPicked();
  }

  /** @param {View} view */
  setView(view) {
    const { layer, profile } = this;
    this.view = view;
    this.views.show(view);
    byId("legend").hidden = view !== "changes";
    this.flat.setColumns(
      LEVEL_TITLES[layer.level.name],
      view === "changes" ? changeColumns(profile.unit) : costColumns(profile.unit, profile.total),
    );
    this.showFlame();
    this.find();
  }

  showFlame() {
    const { layer, view } = this;
    if (view === "subtree" || view === "callers") this.flame.show(layer.branches(view));
    else if (view === "selection") this.flame.show(treeOf(layer.level.callers ?? []));
    else this.flame.show((view === "changes" && layer.changes?.tree) || layer.tree);
    this.countMatches();
  }

  find() {
    const { layer } = this;
    const wanted = this.search.value.trim().toLowerCase();
    const found = wanted ? layer.names.map((name) => name.toLowerCase().includes(wanted)) : null;
    const nodes = (this.view === "changes" && layer.changes?.flat) || layer.flat;
    this.found = found;
    this.flat.show(found ? nodes.filter((node) => found[node.frame]) : nodes);
    this.flame.draw();
    this.countMatches();
  }

  countMatches() {
    const { found, flame } = this;
    let text = "";
    if (found?.includes(true)) {
      const cost = matchingCost(flame.root, (frame) => found[frame]);
      const matched = marked(costText(cost, this.profile.unit), +!this.layer.level.whole);
      text = `Matches: ${matched} (${shareText(cost, flame.root.total)})`;
    } else if (found) text = "No name matches";
    byId("matches").textContent = text;
  }

  /** @param {TreeNode} node */
  chooseInFlame(node) {
    this.flame.zoom(node);
    /* A flame graph of the picked frame would be replaced, and the zoom lost, by picking another. */
    if (this.view !== "subtree" && this.view !== "callers") this.pick(node.frame);
  }

  /** @param {number} frame */
  pick(frame) {
    if (frame < 0) return;
    this.layer.picked = frame;
    this.showPicked();
    this.flat.reveal();
    if (this.view === "subtree" || this.view === "callers") this.showFlame();
    else this.flame.draw();
  }

  showPicked() {
    const { layer } = this;
    const name = layer.names[layer.picked] ?? "nothing";
    byId("picked").textContent = byId("picked").title = name;
    byId("place").textContent = layer.place(layer.picked);
    this.views.relabel("subtree", `Subtree of ${name}`);
    this.views.relabel("callers", `Callers of ${name}`);
    this.setTab(this.tab);
  }

  /** @param {Tab} tab */
  setTab(tab) {
    const { layer } = this;
    this.tab = tab;
    this.tabs.show(tab);
    byId("branches").hidden = tab === "parameters";
    byId("parameters").hidden = tab !== "parameters";
    byId("caveat").textContent = this.caveat();
    byId("caveat").hidden = !byId("caveat").textContent;
    if (tab === "parameters") byId("parameters").replaceChildren(...this.parameterFigures());
    else this.branches.show(layer.branches(tab), LEVEL_TITLES[layer.level.name], this.profile.unit);
  }

  caveat() {
    const { level, picked } = this.layer;
    if (this.tab === "parameters" || level.branches[picked]?.[this.tab].length) return "";
    if (!level.tree.length) return "There is no tree to show.";
    const command = `profdb ${this.tab === "subtree" ? "tree" : "callers"}`;
    if (!level.whole)
      return `Estimated from the flame graph. Ask \`${command}\` for its own figures.`;
    return this.tab === "callers" && this.profile.selector !== null
      ? "Callers within the selection. The flame graph can show the selection's own."
      : "";
  }

  parameterFigures() {
    const { level, picked } = this.layer;
    const { buckets, unit } = this.profile;
    const histogram = level.histograms[picked];
    const breakdowns = level.breakdowns[picked] ?? [];
    const figures = breakdowns.map((breakdown) => breakdownFigure(breakdown, unit));
    if (histogram) figures.unshift(histogramFigure(histogram, buckets));
    if (level.name !== "function")
      figures.push(element("p", "place", "Durations and parameters are shown for functions."));
    else if (!breakdowns.length)
      figures.push(element("p", "place", "This report has no parameters for this function."));
    return figures;
  }

  paint() {
    this.layer.palette.dark = isDark();
    document.documentElement.dataset.theme = isDark() ? "dark" : "light";
    byId("theme").textContent = isDark() ? "Light theme" : "Dark theme";
    this.flame.draw();
  }

  /** Undoes the zoom or, if there is none, the search. */
  back() {
    if (this.flame.zoomed !== this.flame.root) return this.flame.zoom(this.flame.root);
    this.search.value = "";
    this.find();
  }
}

const darkSystem = matchMedia("(prefers-color-scheme: dark)");
let themeFlipped = false;

function isDark() {
  return darkSystem.matches !== themeFlipped;
}

/** @param {Profile} profile */
function showHeading({ database, selector, options, base, metric, unit, total, notes }) {
  const title = nameText(selector === null ? database : `${selector} in ${database}`);
  const words = nameText(options.map(shellWord).join(" "));
  document.title = `${title} · profdb`;
  byId("title").textContent = byId("title").title = title;
  byId("subtitle").textContent = byId("subtitle").title = [
    `${costText(total, unit)} ${nameText(metric)}`,
    base !== null && `compared with run ${nameText(base)}`,
    words,
  ]
    .filter(Boolean)
    .join(" · ");
  document.body.classList.toggle("unscaled", !SCALES.has(unit));
  byId("notes").append(...notes.map((note) => element("li", "", nameText(note))));
}

/** @param {Page} page */
function listen(page) {
  const { search } = page;
  const flipTheme = () => {
    themeFlipped = !themeFlipped;
    page.paint();
  };
  const showKeys = () => /** @type {HTMLDialogElement} */ (byId("keys")).showModal();
  /** @type {Map<string, () => void>} */
  const keys = new Map([
    ["/", () => search.select()],
    ["?", showKeys],
    ["t", flipTheme],
    ["s", () => page.setTab("subtree")],
    ["c", () => page.setTab("callers")],
    ["p", () => page.setTab("parameters")],
    ["Escape", () => page.back()],
  ]);
  page.profile.levels.forEach(({ name }, i) => keys.set(`${i + 1}`, () => page.setLevel(name)));
  document.addEventListener("keydown", (event) => {
    const action = keys.get(event.key);
    const elsewhere = event.target === search || byId("keys").hasAttribute("open");
    if (!action || elsewhere || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  search.addEventListener("input", () => page.find());
  search.addEventListener("keydown", ({ key }) => {
    const { grid } = page.flat;
    if (key === "Enter" && grid.press(key)) grid.table.focus();
    if (key !== "Escape") return;
    search.value = "";
    page.find();
    byId("flame").focus();
  });
  darkSystem.addEventListener("change", () => page.paint());
  byId("theme").addEventListener("click", flipTheme);
  byId("show-keys").addEventListener("click", showKeys);
  byId("reset").addEventListener("click", () => {
    page.back();
    byId("flame").focus();
  });
}

function start() {
  const page = new Page(JSON.parse(byId("profile").textContent ?? ""));
  showHeading(page.profile);
  page.paint();
  page.setLevel(page.layer.level.name);
  listen(page);
}

start();
