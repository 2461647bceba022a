/* The picked function's calls: their durations, why some are slow, and their cost by attribute. */
"use strict";
/* exported ParametersTab */

/* Beside values of more characters, the lesser figures give way sooner. */
const LONG_VALUE = 24;

class ParametersTab {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.durations = new Panel("durations");
    this.causes = new Panel("causes");
    this.attributes = new Panel("attributes");
    this.values = new Panel("values");
    this.growth = new Panel("growth");
    this.keySwitch = new Switch("keys", (key) => page.go({ key }));
    /** @type {KeyRow[] | null} */
    this.keys = null;
    /** Whether the table of values has its rows, which decide where the curve comes to lie. */
    this.hasValues = false;
    this.fitCauses = keepNamesFitted(byId("cause-rows"));
    this.fitValues = keepNamesFitted(byId("value-rows"));
    new IntersectionObserver(() => page.render(), { root: byId("parameters") }).observe(
      this.growth.root,
    );
  }

  /** Whether any of the curve's panel is scrolled into view. */
  get isCurveInView() {
    const { top } = this.growth.root.getBoundingClientRect();
    return top <= byId("parameters").getBoundingClientRect().bottom;
  }

  cancel() {
    for (const panel of [this.durations, this.causes, this.attributes, this.values, this.growth])
      panel.cancel();
  }

  /** @param {State} state */
  show(state) {
    const { server, hasCalls } = this.page;
    const inputs = [picked(state), state.by];
    const canHaveDurations = !server || hasCalls;
    if (!this.durations.isFor(inputs)) this.durations.root.hidden = !canHaveDurations;
    this.causes.root.hidden = !server || !hasCalls;
    if (canHaveDurations) this.durations.load(inputs, (work) => this.showDurations(work, state));
    if (server && hasCalls)
      this.causes.load(inputs, (work) => this.showCauses(work, server, state));
    this.attributes.load(inputs, async (work) => {
      this.keys = null;
      this.keys = await work.get(this.page.source.keys(work.aside(), state));
      if (!this.keys.length) work.addNote(noParameters(state, server));
      this.page.render();
    });

    /** @type {KeyRow[]} */
    const keys = this.keys ?? [];
    const key = keys.find(({ name }) => name === state.key) ?? keys[0];
    const grows = server && hasCalls && key && isNumeric(key);
    this.values.root.hidden = !key;
    this.growth.root.hidden = !grows;
    if (this.keys)
      this.keySwitch.show(
        keys.map(({ name }) => [name, nameText(name)]),
        key?.name,
      );
    if (key) this.values.load([inputs, key.name], (work) => this.showValues(work, state, key));
    else this.values.cancel();
    /* The fit reads many calls, so it is left until it can be seen. */
    if (grows && this.growth.isFor([inputs, key.name])) return;
    this.growth.clear();
    byId("curve").replaceChildren();
    byId("growth-key").textContent = nameText(key?.name ?? "");
    if (grows && this.hasValues && this.isCurveInView)
      this.growth.load([inputs, key.name], (work) => this.showGrowth(work, server, state, key));
  }

  /**
   * @param {State} state
   * @param {string} condition
   */
  narrow(state, condition) {
    /* What was clicked is about to be replaced, and would take the keyboard's focus with it. */
    byId("parameters").focus({ preventScroll: true });
    this.page.go(narrowed(state, condition));
  }

  /**
   * @param {Work} work
   * @param {State} state
   */
  async showDurations(work, state) {
    const buckets = await work.get(this.page.source.histogram(work, state));
    const all = buckets.reduce((sum, { calls }) => sum + calls, 0);
    const columns = buckets.map(({ low, high, calls }) => ({
      value: calls,
      tick: roundText(low, "ns"),
      title: `${roundText(low, "ns")} to ${roundText(high, "ns")}: ${countText(calls)} (${shareText(calls, all)})`,
    }));
    /** @type {(first: number, last: number) => void} */
    const narrow = (first, last) => {
      const high = last === buckets.length - 1 ? Infinity : buckets[last].high;
      this.narrow(state, rangeCondition("duration", buckets[first].low, high, timeWord));
    };
    const { server } = this.page;
    const hint = server ? "; drag to narrow" : "";
    byId("durations-summary").textContent =
      `${countText(all)} ${all === 1 ? "call" : "calls"}${hint}`;
    byId("histogram").replaceChildren(columnChart(columns, server && narrow));
    this.durations.root.hidden = !all;
  }

  /**
   * @param {Work} work
   * @param {ServerSource} server
   * @param {State} state
   */
  async showCauses(work, server, state) {
    /** @type {Answer<CauseRow>} */
    const { rows, unit } = await server.ask(work, "explain", picked(state));
    /** @type {PlainColumn<CauseRow>[]} */
    const columns = [
      [
        "Calls where",
        "name",
        ({ selector }) => link(nameText(selector), () => this.narrow(state, selector)),
      ],
      ["Calls", "number", ({ calls }) => countText(calls)],
      ["Mean", "number", ({ mean }) => costText(mean, unit)],
      ["Others", "number minor", (row) => costText(row.rest_mean, unit)],
      ["Excess", "number estimated", ({ excess }) => marked(costText(excess, unit), 1)],
      [
        "Mostly in",
        "name callee minor",
        ({ callee }) => fitted(element("span", ""), nameText(callee ?? UNKNOWN)),
      ],
    ];
    byId("cause-rows").replaceChildren(rows.length ? plainTable(columns, rows) : "");
    this.fitCauses();
  }

  /**
   * @param {Work} work
   * @param {State} state
   * @param {KeyRow} key
   */
  async showValues(work, state, key) {
    this.hasValues = false;
    const { rows, unit } = await work.get(this.page.source.breakdown(work, state, key));
    const largest = Math.max(...rows.map(({ total }) => total ?? 0), 1);
    /** @param {ValueRow} row */
    const value = (row) => {
      const condition = this.page.server ? valueCondition(keySelector(key.name), row) : "";
      const text = nameText(row.name);
      const made = condition
        ? link(text, () => this.narrow(state, condition))
        : element("span", row.others ? "others" : "", text);
      made.classList.add("value");
      made.style.setProperty("--share", `${(100 * (row.total ?? 0)) / largest}%`);
      return fitted(made, text);
    };
    /** @type {(title: string, className?: string) => PlainColumn<ValueRow>} */
    const cost = (title, className = "number") => [
      title,
      className,
      (row) => costText(row[/** @type {"self"} */ (title.toLowerCase())], unit),
    ];
    const statistics = [
      cost("Min", "number minor"),
      cost("Mean", "number minor"),
      cost("p50"),
      cost("p95", "number minor"),
      cost("p99", "number minor"),
      cost("Max"),
    ];
    /** @type {PlainColumn<ValueRow>[]} */
    const columns = [
      ["Value", "name", value],
      ["Calls", "number count", ({ calls }) => countText(calls)],
      cost("Self", "number minor"),
      cost("Total"),
      ...(rows.some(({ max }) => max !== null && max !== undefined) ? statistics : []),
    ];
    const hasLongValues = rows.some(({ name }) => name.length > LONG_VALUE);
    byId("value-rows").classList.toggle("long", hasLongValues);
    byId("value-rows").replaceChildren(plainTable(columns, rows));
    this.fitValues();
    this.hasValues = true;
    this.page.render();
  }

  /**
   * @param {Work} work
   * @param {ServerSource} server
   * @param {State} state
   * @param {KeyRow} keyRow
   */
  async showGrowth(work, server, state, keyRow) {
    const options = { ...picked(state), key: keySelector(keyRow.name) };
    /** @type {Answer<ValueRow>} */
    const { rows, unit } = await server.ranges(work.withoutNotes(), state, keyRow.name);
    const ranges = rows.filter(({ low }) => low !== null);
    /** @param {[number, number][]} fit */
    const draw = (fit) =>
      byId("curve").replaceChildren(
        ranges.length
          ? curveChart(ranges, fit, unit, (row) =>
              this.narrow(state, valueCondition(options.key, row)),
            )
          : "",
      );
    draw([]);
    /** @type {Answer<GrowthRow> | null} */
    const growth = await server.ask(work, "growth", options).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      work.addNote(error.message);
      return null;
    });
    draw(fittedTotal(growth?.rows ?? []));
  }
}

/**
 * @param {HTMLElement} target gets a name that `keepNamesFitted` shortens
 * @param {string} name
 */
function fitted(target, name) {
  target.textContent = target.title = target.dataset.name = name;
  return target;
}

/**
 * Adds up the functions' estimated costs in one call.
 * @param {GrowthRow[]} rows
 * @returns {[number, number][]}
 */
function fittedTotal(rows) {
  const { shape: first = null, low = null, high = null } = rows.find((row) => row.shape) ?? {};
  if (!first || low === null || high === null) return [];
  return first.map((_, at) => [
    low + ((high - low) * at) / (first.length - 1),
    rows.reduce((sum, row) => sum + (row.shape?.[at] ?? 0), 0),
  ]);
}

/**
 * @param {string} text
 * @param {() => void} narrow
 */
function link(text, narrow) {
  return Object.assign(button("link", text, narrow), { title: `Keep only these calls: ${text}` });
}

/**
 * @param {State} state
 * @param {ServerSource | null} server
 */
function noParameters({ by }, server) {
  if (server) return "These calls have no attributes.";
  if (by !== "function") return "A report has durations and parameters only for functions.";
  return "This report has no parameters for this function.";
}
