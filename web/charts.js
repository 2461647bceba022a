/* Small charts: columns that can be dragged over, and a cost against a number. */
"use strict";
/* exported columnChart, curveChart, roundStep */

/** @param {number} least gives 1, 2 or 5 times a power of ten, and no less */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/**
 * @param {{value: number, title: string, tick: string, chosen?: boolean}[]} columns
 * @param {((first: number, last: number) => void) | null} onRange is told which were clicked or
 *   dragged over; with Shift, the range goes on to the last one
 */
function columnChart(columns, onRange) {
  const tallest = Math.max(...columns.map(({ value }) => value), 1);
  const tickEvery = Math.ceil(columns.length / 6);
  const items = columns.map(({ value, title, tick, chosen }, index) => {
    const bar = element("span", "column");
    bar.style.height = value > 0 ? `max(2px, ${(100 * value) / tallest}%)` : "0";
    const content = [
      bar,
      element(
        "span",
        "tick",
        index % tickEvery || index > columns.length - tickEvery / 2 ? "" : tick,
      ),
    ];
    const item = element(
      onRange && value ? "button" : "span",
      chosen ? "bin chosen" : "bin",
      ...content,
    );
    return Object.assign(item, { title, ariaLabel: title });
  });
  const chart = element("div", "columns", ...items);
  if (!onRange) return chart;
  /** @param {PointerEvent} event */
  const indexAt = ({ clientX }) =>
    Math.max(0, items.filter((item) => item.getBoundingClientRect().left <= clientX).length - 1);
  let start = -1;
  /** @param {PointerEvent} event */
  const rangeTo = (event) =>
    [start, event.shiftKey ? items.length - 1 : indexAt(event)].sort((a, b) => a - b);
  chart.addEventListener("pointerdown", (event) => {
    start = event.button ? -1 : indexAt(event);
    chart.setPointerCapture(event.pointerId);
  });
  chart.addEventListener("pointermove", (event) => {
    const [first, last] = start < 0 || !event.buttons ? [0, -1] : rangeTo(event);
    items.forEach((item, index) =>
      item.classList.toggle("dragged", first <= index && index <= last),
    );
  });
  onClick(chart, (event) => {
    const pressed = items.findIndex((item) => item === event.target);
    /* A key's click has no count, and no place. */
    const [first, last] = event.detail
      ? rangeTo(/** @type {PointerEvent} */ (event))
      : [pressed, event.shiftKey ? items.length - 1 : pressed];
    if (first >= 0) onRange(first, last);
  });
  return chart;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} content
 */
function shape(tag, attributes, ...content) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...content);
  return made;
}

const MOST_TICKS = 6;

/**
 * Maps values to places, and has round values to mark.
 * @param {number[]} values
 * @param {boolean} logarithmic only if all the values are positive
 * @param {[number, number]} places of the least and the largest
 */
function axisOf(values, logarithmic, [start, end]) {
  const bend = logarithmic ? Math.log10 : (/** @type {number} */ value) => value;
  const [least, most] = [Math.min(...values), Math.max(...values)].map(bend);
  const range = most - least || 1;
  const step = logarithmic ? Math.ceil(range / 5) : roundStep(range / 5);
  /* The ticks are counted, since adding a step to a far larger value would change nothing. */
  const first = Math.ceil(least / step);
  const places = Array.from({ length: MOST_TICKS }, (_, index) => (first + index) * step);
  const ticks = [
    ...new Set(
      places
        .filter((tick) => tick <= most)
        .map((tick) => (logarithmic ? 10 ** tick : +tick.toPrecision(15))),
    ),
  ];
  return {
    ticks,
    at: (/** @type {number} */ value) => start + ((end - start) * (bend(value) - least)) / range,
  };
}

const CURVE = { width: 420, height: 150, left: 56, bottom: 18, margin: 8 };

/**
 * Each range of the number has a dot at its calls' median cost, and a line up to their p95.
 * @param {ValueRow[]} rows ranges, in rising order
 * @param {[number, number][]} fit points of the fitted cost
 * @param {string} unit
 * @param {(row: ValueRow) => void} onChoose
 */
function curveChart(rows, fit, unit, onChoose) {
  const { width, height, left, bottom, margin } = CURVE;
  const ranges = rows.map((row) => ({
    row,
    low: row.low ?? 0,
    high: row.high ?? 0,
    p50: row.p50 ?? 0,
    p95: row.p95 ?? 0,
  }));
  const widths = ranges.map(({ low, high }) => high - low);
  /* The first and the last range reach past the values, whose ends the fit knows. */
  const [least, most] = [fit[0]?.[0] ?? -Infinity, fit.at(-1)?.[0] ?? Infinity];
  const middles = ranges.map(({ low, high }) => {
    const [from, to] = [Math.max(low, least), Math.min(high, most)];
    return from <= to && from < high ? (from + to) / 2 : (low + high) / 2;
  });
  const spread = Math.max(...widths) > 10 * Math.min(...widths) && middles[0] > 0;
  const costs = [...ranges.flatMap(({ p50, p95 }) => [p50, p95]), ...fit.map(([, cost]) => cost)];
  const steep = spread && Math.min(...costs) > 0 && Math.max(...costs) > 30 * Math.min(...costs);
  const x = axisOf([...middles, ...fit.map(([value]) => value)], spread, [
    left + margin,
    width - 2 * margin,
  ]);
  const y = axisOf(steep ? costs : [0, ...costs], steep, [height - bottom, margin]);
  const marks = ranges.map(({ row, p50, p95 }, index) => {
    const at = x.at(middles[index]);
    const figures = `${countText(row.calls)} calls, median ${costText(p50, unit)}, p95 ${costText(p95, unit)}`;
    const mark = shape(
      "g",
      { class: "mark" },
      shape("title", {}, `${nameText(row.name)}: ${figures}`),
      shape("rect", { x: at - 5, y: 0, width: 10, height: height - bottom }),
      shape("line", { x1: at, x2: at, y1: y.at(p50), y2: y.at(p95) }),
      shape("circle", { cx: at, cy: y.at(p50), r: 3 }),
    );
    onClick(mark, () => onChoose(row));
    return mark;
  });
  return shape(
    "svg",
    { class: "curve", viewBox: `0 0 ${width} ${height}`, role: "img" },
    ...y.ticks.flatMap((tick) => [
      shape("line", { x1: left, x2: width, y1: y.at(tick), y2: y.at(tick) }),
      shape(
        "text",
        { x: left - 4, y: y.at(tick) + 3, "text-anchor": "end" },
        roundText(tick, unit),
      ),
    ]),
    ...x.ticks.map((tick) =>
      shape("text", { x: x.at(tick), y: height - 4, "text-anchor": "middle" }, countText(tick)),
    ),
    shape("polyline", {
      points: fit.map(([value, cost]) => `${x.at(value)},${y.at(cost)}`).join(" "),
    }),
    ...marks,
  );
}

/**
 * A round cost, without the zeros that would pad it.
 * @param {number} cost
 * @param {string} unit
 */
function roundText(cost, unit) {
  return costText(cost, unit).replace(/\.0+ |(\.\d)0 /, "$1 ");
}
