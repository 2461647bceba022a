/* The selection's cost in each run. */
"use strict";
/* exported showHistory, runTitle */

const MOST_RUNS = 500;

/** @param {RunRow} run */
function runTitle({ id, name, labels }) {
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  return nameText([`${id}: ${name}`, ...pairs].join("  "));
}

/**
 * @param {Work} work
 * @param {ServerSource} server
 * @param {State} state
 * @param {Toolbar} toolbar
 */
async function showHistory(work, server, state, toolbar) {
  /** @type {Answer<RunRow>} */
  const answer = await server.ask(work, "history", {
    ...selection(state),
    run: "all",
    last: MOST_RUNS,
  });
  const { unit } = answer;
  const runs = answer.rows.map((run, index) => ({ ...run, previous: answer.rows[index - 1] }));
  /* The run that is chosen here keeps what the history measures, even if that is not its first. */
  const measure = { metric: state.metric };
  /** @type {(old: RunRow, run: RunRow) => void} */
  const compare = (old, { id }) =>
    toolbar.changeRun(String(id), { ...measure, view: "changes", base: String(old.id) });
  const choose = (/** @type {RunRow} */ { id }) => toolbar.changeRun(String(id), measure);
  const columns = runs.map((run) => ({
    value: run.total ?? 0,
    tick: String(run.id),
    title: `${runTitle(run)}: ${costText(run.total, unit)}`,
    chosen: String(run.id) === state.run,
  }));
  const chart = columnChart(columns, (first, last) =>
    first === last ? choose(runs[first]) : compare(runs[first], runs[last]),
  );
  /** @param {(typeof runs)[0]} run */
  const change = ({ previous, ...run }) => {
    if (!previous) return "";
    const sign = Math.sign((run.total ?? 0) - (previous.total ?? 0));
    const text = growthText(previous.total, run.total);
    const made = button(`link ${["less", "", "more"][sign + 1]}`, text, () =>
      compare(previous, run),
    );
    return Object.assign(made, { title: `Compare with run ${previous.id}` });
  };
  /** @type {PlainColumn<(typeof runs)[0]>[]} */
  const figures = [
    ["Run", "name", (run) => button("link", runTitle(run), () => choose(run))],
    ["Imported", "time minor", ({ imported }) => imported.replace("T", " ")],
    ["Calls", "number count minor", ({ calls }) => countText(calls)],
    ["Total", "number", ({ total }) => costText(total, unit)],
    ["Change", "number count", change],
  ];
  byId("history").replaceChildren(chart, plainTable(figures, [...runs].reverse()));
}
