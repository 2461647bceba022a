/* The explorer's source: every figure is the answer to a question that the command line can ask. */
"use strict";
/* exported ServerSource, Refusal */

const MOST_FLAT_ROWS = 20000;
const MOST_VALUES = 20;
const MOST_KEYS = 40;
const CACHE_CHARACTERS = 3e7;

/** The server's reason for giving no answer. */
class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number[]} place where the fault starts in the selector, and its length, in bytes
   */
  constructor(message, place) {
    super(message);
    this.place = place;
  }
}

/** @implements {Source} */
class ServerSource {
  /** @param {string} database its path */
  constructor(database) {
    this.database = database;
    /** @type {Map<string, string>} The latest answers by their addresses, so that Back is instant. */
    this.cache = new Map();
    this.cached = 0;
    /** @type {Map<string, Frames>} */
    this.registries = new Map();
  }

  /** Drops the answers so far, since the database has changed. */
  forget() {
    this.cache.clear();
    this.cached = 0;
  }

  /**
   * @param {string} address
   * @param {Work} work
   */
  async fetchText(address, work) {
    /* The number names the question in the server's list of progress, which other pages share. */
    const number = String(1 + Math.floor(Math.random() * 1e15));
    work.progress = async () => (await (await fetch("progress")).json())[number];
    const { signal } = work.controller;
    const response = await fetch(address, { signal, headers: { "Profdb-Question": number } }).catch(
      () => null,
    );
    if (!response || response.status === 403)
      throw new Error("profdb serve has stopped. Start it again, and use its new address.");
    const text = await response.text();
    if (response.ok) return text;
    const place = response.headers.get("Profdb-Place")?.split(" ").map(Number) ?? [];
    throw new Refusal(text, place);
  }

  /**
   * @template AnswerRow
   * @param {Work} work gains the answer's notes and its command
   * @param {string} report
   * @param {Question["options"]} options
   * @returns {Promise<Answer<AnswerRow>>}
   */
  async ask(work, report, options) {
    const given = new URLSearchParams();
    for (const [name, values] of Object.entries(options))
      for (const value of [values].flat()) if (value !== "") given.append(name, String(value));
    const address = `api/${report}?${given}`;
    work.commands.push(commandOf({ report, options }, this.database));
    const known = this.cache.get(address);
    const text = await work.get(known ? Promise.resolve(known) : this.fetchText(address, work));
    if (report !== "runs") this.remember(address, text);
    const answer = JSON.parse(text);
    for (const note of answer.notes) work.notes.add(note);
    return answer;
  }

  /**
   * @param {string} address
   * @param {string} text
   */
  remember(address, text) {
    if (!this.cache.delete(address)) this.cached += text.length;
    this.cache.set(address, text);
    for (const [oldest, { length }] of this.cache) {
      if (this.cached <= CACHE_CHARACTERS) break;
      this.cache.delete(oldest);
      this.cached -= length;
    }
  }

  /**
   * @param {string} run
   * @param {LevelName} level
   */
  frames(run, level) {
    const frames = this.registries.get(`${level} ${run}`) ?? new Frames();
    this.registries.set(`${level} ${run}`, frames);
    return frames;
  }

  /**
   * @param {Work} work
   * @param {State} state
   * @param {string} report
   * @param {Question["options"]} options
   * @returns {Promise<Costs>}
   */
  async costs(work, { run, by }, report, options) {
    /** @type {Answer<CostRow>} */
    const answer = await this.ask(work, report, { ...options, by: by === "function" ? "" : by });
    const frames = this.frames(run, by);
    const root = treeOf(
      answer.rows,
      (row) => row.depth ?? 0,
      (parent, row) => {
        const node = new TreeNode(parent, row.others ? null : frames.of(row));
        if (row.others) node.label = nameText(row.name);
        const marks =
          (row.estimated ? Mark.ESTIMATED : 0) |
          (row.self_estimated ? Mark.SELF_ESTIMATED : 0) |
          (row.calls_estimated ? Mark.CALLS_ESTIMATED : 0);
        return node.set({ ...row, before: row.old_total ?? null, marks });
      },
    );
    root.total = answer.total;
    root.before = answer.old_total ?? null;
    return { root, metric: answer.metric, unit: answer.unit };
  }

  /** @type {Source["flat"]} */
  async flat(work, state) {
    const limit = MOST_FLAT_ROWS;
    if (state.view === "changes")
      return this.costs(work, state, "diff", { ...sides(state), limit });
    return this.costs(work, state, "top", { ...selection(state), sort: "total", limit });
  }

  /** @type {Source["tree"]} */
  async tree(work, state, kind, { zoom, min, levels }) {
    const branch = zoom.map((step) => step.split(STEP_SEPARATOR)[0]);
    const cut = { branch, min, depth: zoom.length + levels };
    if (kind === "changes")
      return this.costs(work, state, "diff", { ...sides(state), tree: true, ...cut });
    const scope =
      kind === "flame" || kind === "selection-callers" ? selection(state) : picked(state);
    const report = kind === "flame" || kind === "subtree" ? "tree" : "callers";
    return this.costs(work, state, report, { ...scope, ...cut });
  }

  /** @type {Source["matches"]} */
  async matches(work, state, flat) {
    const text = state.search.trim();
    const matches = matcherOf(text);
    const anyCase = flat.root.children.some(
      ({ frame }) => !frame || (matches(frame) && !frame.name.includes(text)),
    );
    const { total } = await this.ask(work, "top", {
      ...selection(state),
      selector: `${state.by}~${quoted(globOf(text, anyCase))}`,
      under: [...state.under, state.selector],
      limit: 1,
    });
    return [total ?? 0, total ?? 0];
  }

  /** @type {Source["histogram"]} */
  async histogram(work, state) {
    /** @type {Answer<Bucket>} */
    const answer = await this.ask(work, "breakdown", {
      ...picked(state),
      key: "duration",
      buckets: 40,
    });
    /* The notes are about totals, which a histogram does not show. */
    work.notes.clear();
    return answer.rows;
  }

  /** @type {Source["keys"]} */
  async keys(work, state) {
    /** @type {Answer<KeyRow>} */
    const answer = await this.ask(work, "breakdown", { ...picked(state), limit: MOST_KEYS });
    return answer.rows.filter(({ others }) => !others);
  }

  /** @type {Source["breakdown"]} */
  async breakdown(work, state, { name, calls, numeric }) {
    const options = { ...picked(state), key: keySelector(name) };
    /** @type {Answer<ValueRow>} */
    const answer = await this.ask(work, "breakdown", { ...options, limit: MOST_VALUES });
    if (numeric !== calls || !answer.rows.some(({ others }) => others)) return answer;
    work.commands.pop();
    work.notes.clear();
    return this.ask(work, "breakdown", { ...options, buckets: 12 });
  }
}
