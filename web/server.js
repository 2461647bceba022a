/* The explorer's source: every figure is the answer to a question that the command line can ask. */
"use strict";
/* exported ServerSource, Refusal, isNumeric */

const MOST_FLAT_ROWS = 20000;
const MOST_VALUES = 20;
const MOST_KEYS = 40;
/* A histogram's columns are put together from this many ranges at most. */
const DURATION_RANGES = 2000;
const CACHE_CHARACTERS = 3e7;

/**
 * A key that only the calls inherited at a fork have is counted in none.
 * @param {KeyRow} key
 */
function isNumeric({ calls, numeric }) {
  return numeric === calls && calls !== 0;
}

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
    work.trackProgress(async () => (await (await fetch("progress")).json())[number]);
    const { signal } = work;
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
    work.addCommand(commandOf({ report, options }, this.database));
    const known = this.cache.get(address);
    const text = await work.get(known ? Promise.resolve(known) : this.fetchText(address, work));
    if (report !== "runs") this.remember(address, text);
    const answer = JSON.parse(text);
    for (const note of answer.notes) work.addNote(note);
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
    if (state.compares) return this.costs(work, state, "diff", { ...sides(state), limit });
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

  /**
   * Whether the selection has any call of a frame.
   * @param {Work} work
   * @param {State} state
   * @param {FrameName} frame
   */
  async hasFrame(work, state, frame) {
    const options = { ...selection(state), ...within(state, frame), limit: 1 };
    return this.ask(work.aside(), "top", options).then(
      ({ rows }) => rows.length > 0,
      (error) => (error instanceof Refusal ? false : Promise.reject(error)),
    );
  }

  /**
   * Selecting the matches counts recursion once, and leaves each of their own rows as it was.
   * @type {Source["matches"]}
   */
  async matches(work, state, flat) {
    const text = state.search.trim();
    const matches = matcherOf(text);
    const listed = flat.root.children.flatMap(({ frame }) => frame ?? []).filter(matches);
    const isCut = hasOthers(flat.root);
    if (!listed.length && !isCut) return null;
    const anyCase = isCut || listed.some(({ name }) => !name.includes(text));
    /* What has no file or library is listed under a name that no glob finds. */
    const unknown = state.by !== "function" && listed.some(({ name }) => name === "(unknown)");
    const options = {
      selector: `${state.by}~${quoted(globOf(text, anyCase))}${unknown ? ` or ${state.by}=""` : ""}`,
      under: [...state.under, state.selector],
      limit: isCut ? MOST_FLAT_ROWS : 1,
    };
    const ofRuns = state.compares && state.base;
    const { root } = await (ofRuns
      ? this.costs(work, state, "diff", { ...sides(state), ...options })
      : this.costs(work, state, "top", { ...selection(state), ...options, sort: "total" }));
    if (!listed.length && !root.children.length) return null;
    const sum = { least: root.total ?? 0, most: root.total ?? 0, before: root.before };
    if (ofRuns || !state.compares) {
      const rows = root.children.filter(({ frame }) => isCut && frame && matches(frame));
      return { ...sum, whole: flat.root.total, rows };
    }
    /* The table of two selections has figures for each call, so it has no whole to give. */
    const { total } = await this.ask(work.aside(), "top", { ...selection(state), limit: 1 });
    return { ...sum, whole: total };
  }

  /** @type {Source["histogram"]} */
  async histogram(work, state) {
    const options = { ...picked(state), key: "duration", buckets: DURATION_RANGES };
    /* The notes are about totals, which a histogram does not show. */
    /** @type {Answer<Bucket>} */
    const { rows } = await this.ask(work.withoutNotes(), "breakdown", options);
    return logarithmicBuckets(rows);
  }

  /** @type {Source["keys"]} */
  async keys(work, state) {
    /** @type {Answer<KeyRow>} */
    const answer = await this.ask(work, "breakdown", { ...picked(state), limit: MOST_KEYS });
    return answer.rows.filter(({ others }) => !others);
  }

  /**
   * The table of a number's values and its curve ask alike, so that one answer serves both.
   * @param {Work} work
   * @param {State} state
   * @param {string} name of an attribute
   * @returns {Promise<Answer<ValueRow>>}
   */
  ranges(work, state, name) {
    const options = { ...picked(state), key: keySelector(name), buckets: MOST_VALUES };
    return this.ask(work, "breakdown", options);
  }

  /** @type {Source["breakdown"]} */
  async breakdown(work, state, key) {
    const { name } = key;
    const options = { ...picked(state), key: keySelector(name), limit: MOST_VALUES };
    const attempt = work.aside();
    /** @type {Answer<ValueRow>} */
    const answer = await this.ask(attempt, "breakdown", options);
    if (isNumeric(key) && answer.rows.some(({ others }) => others))
      return this.ranges(work, state, name);
    work.adopt(attempt);
    return answer;
  }
}

/**
 * Gathers a breakdown's ranges of durations into the buckets that a report has, as far as the
 * ranges are fine enough. Durations that lie too close together for those get equal buckets.
 * @param {Bucket[]} ranges in rising order, without the empty ones
 * @returns {Bucket[]}
 */
function logarithmicBuckets(ranges) {
  if (!ranges.length) return [];
  const [least, most] = [ranges[0].low, ranges[ranges.length - 1].high];
  const width = ranges[0].high - least;
  const even = ranges.every(({ low, high }) => high - low === width);
  const factors = even ? [1, 1.5, 2, 3, 5, 7] : [1, 2, 5];
  const step = Math.max(width, roundStep((most - least) / 20));
  const round =
    even && most < 2 * least
      ? Array.from({ length: 23 }, (_, i) => (Math.floor(least / step) + i) * step)
      : Array.from({ length: 20 }, (_, i) => factors.map((factor) => factor * 10 ** i)).flat();
  const bounds = [0, ...round].filter(
    (bound) =>
      Number.isInteger(bound) && !ranges.some(({ low, high }) => low < bound && bound < high),
  );
  return bounds
    .map((low, index) => ({ low, high: bounds[index + 1] ?? most }))
    .filter(({ low, high }) => low < most && high > least)
    .map(({ low, high }) => {
      const inside = ranges.filter((range) => low <= range.low && range.low < high);
      return { low, high, calls: inside.reduce((sum, { calls }) => sum + calls, 0) };
    });
}
