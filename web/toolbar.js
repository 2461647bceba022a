/* The explorer's controls for the data: run, thread and metric, and what has been narrowed. */
"use strict";
/* exported Toolbar */

const POLL_EVERY = 2000; /* ms */

class Toolbar {
  /**
   * @param {Page} page
   * @param {ServerSource} server
   */
  constructor(page, server) {
    this.page = page;
    this.server = server;
    this.panel = new Panel("toolbar");
    /** @type {RunRow[]} The latest ones, oldest first. */
    this.runs = [];
    /** @type {{run: string, runs: RunRow[], threads: ThreadRow[]} | null} What `run` chooses. */
    this.chosen = null;
    /** The latest run that the user knows of, and the latest that the database has. */
    this.seen = this.latest = 0;
    this.sum = /** @type {HTMLInputElement} */ (byId("sum"));
    const { go } = page;
    /** @type {(id: string, change: (value: string) => Partial<State>) => void} */
    const control = (id, change) =>
      byId(id).addEventListener("change", ({ target }) =>
        go(change(/** @type {HTMLInputElement} */ (target).value.trim())),
      );
    control("run", (run) => ({ run, thread: "", span: "", call: "" }));
    control("thread", (thread) => ({ thread, call: "" }));
    control("sum", (sum) => ({ sum, metric: "" }));
    control("base", (base) => ({ base }));
    control("old", (old) => ({ old }));
    control("new", (text) => ({ new: text }));
    this.sum.addEventListener("focus", () => this.offerSums());
    onClick(byId("newer"), () => go({ run: String(this.latest), thread: "", span: "", call: "" }));
    this.watch();
  }

  /**
   * Says whether the chosen runs are known, and otherwise asks for them.
   * @param {State} state
   */
  isReady({ run }) {
    this.panel.load([run, this.latest], async (work) => {
      this.runs = await this.list(work, "runs", { run: "all", last: MOST_RUNS });
      this.latest = this.runs.at(-1)?.id ?? 0;
      this.seen ||= this.latest;
      this.panel.loaded = JSON.stringify([run, this.latest]);
      if (!this.latest)
        throw new Error("This database has no runs yet. They appear as they are imported.");
      /* The address names its run, so that a link means the same after the next import. */
      if (!run) return this.page.go({ run: String(this.latest) }, true);
      const listed = this.runs.filter(({ id }) => String(id) === run);
      const runs = listed.length ? listed : await this.list(work, "runs", { run });
      this.chosen = { run, runs, threads: await this.list(work, "threads", { run }) };
      this.page.render();
    });
    return this.chosen?.run === run;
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

  /** Asks again only after an answer, since a question waits while an import is being stored. */
  async watch() {
    for (;;) {
      await new Promise((done) => setTimeout(done, POLL_EVERY));
      await this.poll();
    }
  }

  async poll() {
    if (document.hidden) return;
    /** @type {RunRow[] | null} */
    const runs = await this.list(new Work(), "runs", { run: "all", last: 1 }).catch(() => null);
    if (!runs || (runs[0]?.id ?? 0) === this.latest) return;
    this.latest = runs[0]?.id ?? 0;
    this.server.forget();
    /* A choice such as "all" now means other runs. */
    if (!/^\d+$/.test(this.page.state.run)) for (const panel of Panel.all) panel.cancel();
    this.page.render();
  }

  async offerSums() {
    const options = { ...selection(this.page.state), selector: "function~*", sum: "" };
    /** @type {KeyRow[]} */
    const keys = await this.list(new Work(), "breakdown", options).catch(() => []);
    const numeric = keys.filter((key) => key.numeric && !key.others);
    byId("sums").replaceChildren(...numeric.map(({ name }) => new Option(keySelector(name))));
  }

  /** The run before the chosen ones, which a comparison starts with. */
  get previous() {
    const first = this.chosen?.runs[0]?.id ?? 0;
    return String(this.runs.filter(({ id }) => id < first).at(-1)?.id ?? "");
  }

  /** @param {State} state */
  show(state) {
    /** @type {[string, string][]} */
    const runs = this.runs.map((run) => [String(run.id), runTitle(run)]);
    runs.reverse();
    fillSelect("run", runs.length > 1 ? [...runs, ["all", "All runs, merged"]] : runs, state.run);
    fillSelect(
      "base",
      [["", "other calls"], ...runs.filter(([id]) => id !== state.run)],
      state.base,
    );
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
