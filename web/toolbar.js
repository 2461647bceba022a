/* The explorer's controls for the data: run, thread and metric, and what has been narrowed. */
"use strict";
/* exported Toolbar, metricsOf */

const POLL_EVERY = 2000; /* ms */

/** @param {RunRow} run */
function metricsOf(run) {
  return run.metrics.split(/, ?/);
}

class Toolbar {
  /**
   * @param {Page} page
   * @param {ServerSource} server
   */
  constructor(page, server) {
    this.page = page;
    this.server = server;
    this.panel = new Panel("toolbar");
    this.changing = new Panel("run-change");
    /** @type {RunRow[]} The latest ones, oldest first. */
    this.runs = [];
    /** Counts the changes to the list of runs. It is 0 until the list is first known. */
    this.version = 0;
    /** @type {{run: string, runs: RunRow[], threads: ThreadRow[]} | null} What `run` chooses. */
    this.chosen = null;
    /** The latest run that the user knows of. */
    this.seen = 0;
    this.sum = /** @type {HTMLInputElement} */ (byId("sum"));
    const { go } = page;
    /** @type {(id: string, action: (value: string) => void) => void} */
    const control = (id, action) =>
      byId(id).addEventListener("change", ({ target }) =>
        action(/** @type {HTMLInputElement} */ (target).value.trim()),
      );
    control("run", (run) => this.changeRun(run));
    control("thread", (thread) => go({ thread, call: "" }));
    control("sum", (sum) => go({ sum, metric: "" }));
    control("base", (base) => go({ base }));
    control("old", (old) => go({ old }));
    control("new", (text) => this.setNewSide(text));
    this.sum.addEventListener("focus", () => this.offerSums());
    onClick(byId("newer"), () => this.changeRun(String(this.latest)));
    this.watch();
  }

  /** The id of the database's latest run, or 0. */
  get latest() {
    return this.runs.at(-1)?.id ?? 0;
  }

  /** @param {string} run are the runs and the threads that it chooses known? */
  knows(run) {
    return this.chosen?.run === run;
  }

  /** @param {string} run what the address names, if anything */
  load(run) {
    const fill = async (/** @type {Work} */ work) => {
      if (!this.version) {
        this.setRuns(await this.listRuns(work));
        return this.page.render();
      }
      if (!this.latest)
        throw new Error("This database has no runs yet. They appear as they are imported.");
      const listed = this.runs.filter(({ id }) => String(id) === run);
      const runs = listed.length ? listed : await this.list(work, "runs", { run });
      this.chosen = { run, runs, threads: await this.list(work, "threads", { run }) };
      this.page.render();
    };
    this.panel.load([run, this.version], fill, () => this.showRuns(this.page.address.state));
  }

  /**
   * @template ListRow
   * @param {Work} work
   * @param {string} report
   * @param {Question["options"]} options
   * @returns {Promise<ListRow[]>}
   */
  async list(work, report, options) {
    return /** @type {ListRow[]} */ ((await this.server.ask(work, report, options)).rows);
  }

  /**
   * @param {Work} work
   * @returns {Promise<RunRow[]>}
   */
  listRuns(work) {
    return this.list(work, "runs", { run: "all", last: MOST_RUNS });
  }

  /** @param {RunRow[]} runs */
  setRuns(runs) {
    this.runs = runs;
    this.version++;
    this.seen = Math.min(this.seen || this.latest, this.latest);
  }

  /** Asks again only after an answer, since a question waits while an import is being stored. */
  async watch() {
    for (;;) {
      await new Promise((done) => setTimeout(done, POLL_EVERY));
      await this.poll();
    }
  }

  /** Compares whole rows, since another file, or another import, may reuse an id. */
  async poll() {
    if (document.hidden) return;
    const runs = await this.listRuns(new Work()).catch(() => null);
    if (!runs || JSON.stringify(runs) === JSON.stringify(this.runs)) return;
    const now = new Set(runs.map((row) => JSON.stringify(row)));
    const hasSlidOut = (/** @type {RunRow} */ { id }) =>
      runs.length >= MOST_RUNS && id < runs[0].id;
    const altered = this.runs.filter((row) => !now.has(JSON.stringify(row)) && !hasSlidOut(row));
    const isAltered = (/** @type {string} */ run) => altered.some(({ id }) => String(id) === run);
    const isGone = (/** @type {string} */ run) =>
      isAltered(run) && !runs.some(({ id }) => String(id) === run);
    const { run, base } = this.page.address.state;
    this.setRuns(runs);
    this.server.forget();
    /* A choice such as "all" means other runs after any change. */
    if (altered.length || !/^\d+$/.test(run)) this.page.forget();
    if (isAltered(run) && this.latest) {
      this.changeRun(
        isGone(run) ? String(this.latest) : run,
        isGone(base) ? { base: "" } : {},
        true,
      );
      byId("run-notice").textContent = `Run ${run} has ${isGone(run) ? "gone" : "changed"}.`;
      return;
    }
    if (isGone(run)) this.page.go({ run: "" }, true);
    if (isGone(base)) this.page.go({ base: "" }, true);
    this.page.render();
  }

  /**
   * Goes to another run, and takes back the choices that it lacks. Every control that changes the
   * run does so here.
   * @param {string} run an id, or "all"
   * @param {Partial<State>} [change] what else changes
   * @param {boolean} [replacesEntry]
   */
  changeRun(run, change = {}, replacesEntry = false) {
    const { page, server } = this;
    const state = { ...page.address.state, ...change };
    const runs = this.runs.filter(({ id }) => run === "all" || String(id) === run);
    const hasMetric = runs.every((row) => metricsOf(row).includes(state.metric));
    const hasWindow = runs.every(({ duration }) => (duration ?? 0) > Number(state.from));
    byId("run-notice").textContent = "";
    this.changing.cancel();
    this.changing.load(run, async (work) => {
      const whole = { ...BLANK_STATE, run, by: state.by };
      const pick = { name: state.pick, qualifier: state.qualifier };
      const { thread } = this.acrossRuns(page.address.state);
      const [ownThread, hasPick, hasSum] = await Promise.all([
        thread && this.findThread(work, run, thread),
        state.pick && server.hasFrame(work, whole, pick),
        state.sum &&
          runs.every(({ kind }) => kind === "calls") &&
          this.hasKey(work, whole, state.sum),
      ]);
      const kept = {
        ...(!hasPick && { pick: "", qualifier: "" }),
        ...(!hasSum && { sum: "" }),
        ...(!hasMetric && { metric: "" }),
        ...(!hasWindow && { from: "", to: "" }),
        ...(state.base === run && { base: "" }),
      };
      if (work.signal.aborted) return;
      page.go(
        { ...kept, run, thread: ownThread, zoom: [], span: "", call: "", ...change },
        replacesEntry,
      );
      page.render();
    });
  }

  /**
   * What chooses a run's thread of a name, if it has just one.
   * @param {Work} work
   * @param {string} run
   * @param {string} name
   */
  async findThread(work, run, name) {
    /** @type {ThreadRow[]} */
    const threads = await this.list(work, "threads", { run });
    const named = threads.filter((thread) => thread.name === name);
    return named.length === 1 ? String(named[0].tid ?? name) : "";
  }

  /**
   * @param {Work} work
   * @param {State} state
   * @param {string} key
   */
  async hasKey(work, state, key) {
    const keys = await this.numericKeys(work, state);
    return keys.some((each) => each.toLowerCase() === key.toLowerCase());
  }

  /**
   * @param {Work} work
   * @param {State} state
   */
  async numericKeys(work, state) {
    const options = { ...selection(state), selector: "function~*", sum: "" };
    /** @type {KeyRow[]} */
    const keys = await this.list(work, "breakdown", options).catch(() => []);
    return keys.filter((key) => key.numeric && !key.others).map(({ name }) => keySelector(name));
  }

  /**
   * A condition alone has nothing to be compared with, so it is then about the picked frame's calls.
   * @param {string} text
   */
  setNewSide(text) {
    const { state, go } = this.page;
    const { selector, under } = picked(state);
    const lacksOther = text && !state.old && !state.selector && state.pick;
    go({ new: text, ...(lacksOther && { selector, under, zoom: [] }) });
  }

  /**
   * The state for a question about several runs, which differ in their first metric and their tids.
   * @param {State} state
   * @returns {State}
   */
  acrossRuns(state) {
    /* Unless net was chosen, the server falls back on wall where some runs lack it. */
    const isLeftOpen = state.sum || (!state.metric && this.page.metric === "net");
    const metric = isLeftOpen ? "" : this.page.metric;
    const threads = this.chosen?.threads ?? [];
    const own = threads.find(({ tid }) => String(tid) === state.thread);
    if (!own) return { ...state, metric };
    const namesakes = threads.filter(({ run, name }) => run === own.run && name === own.name);
    return { ...state, metric, thread: namesakes.length > 1 ? "" : (own.name ?? "") };
  }

  async offerSums() {
    const keys = await this.numericKeys(new Work(), this.page.state);
    byId("sums").replaceChildren(...keys.map((key) => new Option(key)));
  }

  /** The run before the chosen ones, which a comparison starts with. */
  get previous() {
    const first = this.chosen?.runs[0]?.id ?? 0;
    return String(this.runs.filter(({ id }) => id < first).at(-1)?.id ?? "");
  }

  /** @param {State} state */
  showRuns(state) {
    /** @type {[string, string][]} */
    const runs = this.runs.map((run) => [String(run.id), runTitle(run)]);
    runs.reverse();
    fillSelect("run", runs.length > 1 ? [...runs, ["all", "All runs, merged"]] : runs, state.run);
    fillSelect(
      "base",
      [["", "other calls"], ...runs.filter(([id]) => id !== state.run)],
      state.base,
    );
  }

  /** @param {State} state */
  show(state) {
    this.showRuns(state);
    const threads = new Map(
      (this.chosen?.threads ?? []).map(({ name, tid }) => [
        String(tid ?? name ?? ""),
        [name, tid].filter((part) => part !== null).join(" "),
      ]),
    );
    threads.delete("");
    fillSelect("thread", [["", "All threads"], ...threads], state.thread);
    byId("thread").hidden = threads.size < 2 && !state.thread;
    byId("sum-label").hidden = !this.page.hasCalls;
    for (const name of /** @type {const} */ (["sum", "old", "new"])) {
      const input = /** @type {HTMLInputElement} */ (byId(name));
      if (input.defaultValue !== state[name]) input.value = input.defaultValue = state[name];
    }
    if (state.run === String(this.latest)) this.seen = this.latest;
    byId("newer").hidden = this.latest <= this.seen;
    byId("newer").textContent = `Run ${this.latest} is new`;
    this.showChips(state);
  }

  /** @param {State} state */
  showChips(state) {
    /** @type {(kind: string, text: string, without: Partial<State>) => HTMLElement} */
    const chip = (kind, text, without) => {
      const made = button("chip", "", () => this.page.go({ ...without, zoom: [] }));
      made.append(element("span", "place", kind), element("span", "label", nameText(text)));
      return Object.assign(made, { title: `${kind} ${text}\nClick to take this away` });
    };
    const chips = /** @type {const} */ (["under", "exclude", "hide"]).flatMap((option) =>
      state[option].map((text) =>
        chip(option, text, { [option]: state[option].filter((other) => other !== text) }),
      ),
    );
    const [from, to] = [Number(state.from), Number(state.to || this.page.duration)];
    const times = [from, to].map((time) => instantText(time, (to - from) / 100));
    if (state.from || state.to)
      chips.push(chip("window", times.join(" to "), { from: "", to: "" }));
    const group = byId("chips");
    if (group.textContent !== chips.map((made) => made.textContent).join(""))
      group.replaceChildren(...chips);
  }
}
