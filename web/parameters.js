/* One function's calls: a histogram of their durations, and a table for each attribute. */
"use strict";
/* exported histogramFigure, breakdownFigure */

const DURATION_TITLES = ["Min", "Mean", "p50", "p95", "p99", "Max"];

/**
 * @param {Histogram} histogram
 * @param {number[]} buckets where each starts
 */
function histogramFigure({ min, max, first, counts }, buckets) {
  const calls = counts.reduce((sum, count) => sum + count, 0);
  const tallest = Math.max(...counts);
  const labelEvery = counts.length > 30 ? 6 : counts.length > 12 ? 3 : 1;
  /** @param {number} time */
  const edge = (time) => costText(time, "ns").replace(/\.0+ |(\.\d)0 /, "$1 ");
  const bars = counts.map((count, index) => {
    const [from, to = max] = buckets.slice(first + index, first + index + 2);
    const bar = element("div", "column");
    bar.style.height = count ? `max(2px, ${(100 * count) / tallest}%)` : "0";
    const tick = element("span", "tick", (first + index) % labelEvery ? "" : edge(from));
    const bucket = element("li", "", bar, tick);
    bucket.title = `${edge(from)} to ${edge(to)}: ${countText(count)} (${shareText(count, calls)})`;
    bucket.ariaLabel = bucket.title;
    return bucket;
  });
  const range =
    min === max ? costText(min, "ns") : `${costText(min, "ns")} to ${costText(max, "ns")}`;
  const summary = `${countText(calls)} ${calls === 1 ? "call" : "calls"}, ${range}`;
  return element(
    "figure",
    "",
    element("figcaption", "", "Duration ", element("span", "place", summary)),
    element("ol", "histogram", ...bars),
  );
}

/**
 * @param {Breakdown} breakdown
 * @param {string} unit
 */
function breakdownFigure({ key, rows, notes }, unit) {
  const timed = rows.some((row) => row[5] !== null);
  const largest = Math.max(...rows.map((row) => row[4] ?? 0), 1);
  const table = element("table", timed ? "breakdown timed" : "breakdown");
  const head = table.createTHead().insertRow();
  head.append(element("th", "name", "Value"));
  for (const title of ["Calls", "Self", "Total", ...(timed ? DURATION_TITLES : [])])
    head.append(element("th", "number", title));
  const body = table.createTBody();
  for (const [value, marks, calls, self, total, ...durations] of rows) {
    const text = nameText(value);
    const name = element("td", marks & Mark.OTHERS ? "name others" : "name", text);
    name.title = text;
    name.style.setProperty("--share", `${(100 * (total ?? 0)) / largest}%`);
    const figures = [countText(calls), costText(self, unit), costText(total, unit)];
    if (timed) figures.push(...durations.map((duration) => costText(duration, "ns")));
    body.insertRow().append(name, ...figures.map((figure) => element("td", "number", figure)));
  }
  return element(
    "figure",
    "",
    element("figcaption", "", "By ", element("code", "", nameText(key))),
    table,
    ...notes.map((note) => element("p", "place", nameText(note))),
  );
}
