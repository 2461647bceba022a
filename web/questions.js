/* The state as selectors and options, and a question as the command that asks it. */
"use strict";
/* exported quoted, keySelector, valueCondition, rangeCondition, globOf, selection, picked, sides */
/* exported narrowed, frameActions, commandOf, isAbout, hasSides, readsCalls */

/** @param {string} text as a key or a value in a selector */
function quoted(text) {
  const plain = /^[\w$@^][\w.:/-]*$/.test(text) && !/^(and|or|not)$/i.test(text);
  return plain ? text : `"${text.replace(/["\\]/g, "\\$&")}"`;
}

/** @param {string} name of an attribute, which may also be that of a key that every call has */
function keySelector(name) {
  return /^(function$|file$|library$|duration$|[@^])/i.test(name) ? `$.${name}` : name;
}

/** @param {number} time in nanoseconds, to be written exactly in the largest unit that it fills */
function timeWord(time) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(time, 1)) / 3));
  return `${time / 1000 ** power}${["ns", "us", "ms", "s"][power]}`;
}

/**
 * @param {string} key
 * @param {number} low
 * @param {number} high may be Infinity
 * @param {(bound: number) => string} [spell]
 */
function rangeCondition(key, low, high, spell = String) {
  const bounds = [
    `${quoted(key)}>=${spell(low)}`,
    high < Infinity && `${quoted(key)}<${spell(high)}`,
  ];
  return bounds.filter(Boolean).join(" and ");
}

/**
 * The condition for a row of a breakdown, if one selects just its calls.
 * @param {string} key
 * @param {ValueRow} row
 */
function valueCondition(key, { name, value, low = null, high = null, others }) {
  if (low !== null && high !== null) return rangeCondition(key, low, high);
  if (others || value === undefined) return "";
  if (name === "(absent)" && value === null) return `not ${quoted(key)}~*`;
  if (name === "(not a number)") return "";
  /* The name keeps every digit of a number that is too large for JavaScript. */
  return `${quoted(key)}=${quoted(typeof value === "string" ? value : name)}`;
}

/**
 * A glob for the names that hold a text.
 * @param {string} text
 * @param {boolean} anyCase
 */
function globOf(text, anyCase) {
  const parts = [...text].map((character) => {
    const cases = new Set([character.toLowerCase(), character.toUpperCase()]);
    if (anyCase && cases.size > 1) return `[${[...cases].join("")}]`;
    return "*?[".includes(character) ? `[${character}]` : character;
  });
  return `*${parts.join("")}*`;
}

/**
 * @param {LevelName} level
 * @param {string} name
 * @param {string} qualifier
 */
function frameSelector(level, name, qualifier) {
  const value = level !== "function" && name === "(unknown)" ? "" : name;
  return [`${level}=${quoted(value)}`, qualifier].filter(Boolean).join(" and ");
}

/**
 * The options that choose the selected calls.
 * @param {State} state
 */
function selection({ selector, under, exclude, hide, run, thread, metric, sum, from, to }) {
  const window = { from: from && timeWord(+from), to: to && timeWord(+to) };
  return { selector, under, exclude, hide, run, thread, metric, sum, ...window };
}

/**
 * Whether a question about the selection reads single calls, and not only the sums of stacks.
 * @param {State} state
 */
function readsCalls({ selector, under, exclude, hide, sum, from, to }) {
  const selectors = [selector, ...under, ...exclude, ...hide].join(" ");
  const conditions = selectors.replace(/\b(function|file|library)[=~]("(\\.|[^"\\])*")?/g, "");
  return Boolean(sum || from || to) || /[=<>~]/.test(conditions);
}

/**
 * Whether the selector picks calls of a frame and of no other.
 * @param {State} state
 * @param {FrameName} frame
 */
function isAbout({ selector, by }, { name, qualifier }) {
  const starts = (/** @type {string} */ start) => `${selector} and `.startsWith(`${start} and `);
  const named = starts(frameSelector(by, name, qualifier)) || (!qualifier && starts(name));
  return named && !/\bor\b/i.test(selector);
}

/**
 * The selector and `under` for a frame's calls within the selection. A selector that is already
 * about that frame stays as it is.
 * @param {State} state
 * @param {FrameName} frame
 * @param {boolean} [isOutside] the selection has none of its calls, so all of them are meant
 */
function within(state, frame, isOutside) {
  const { selector, under, by } = state;
  const own = frameSelector(by, frame.name, frame.qualifier);
  if (isAbout(state, frame)) return { selector, under };
  if (isOutside) return { selector: own, under: [] };
  return { selector: own, under: selector ? [...under, selector] : under };
}

/**
 * The options that choose the picked frame's calls.
 * @param {State} state
 */
function picked(state) {
  const frame = { name: state.pick, qualifier: state.qualifier };
  return { ...selection(state), ...within(state, frame, state.pickIsOutside) };
}

/**
 * Whether both sides of a comparison are known. A selector's other calls make a missing one.
 * @param {State} state
 */
function hasSides(state) {
  return Boolean(state.base) || [state.old, state.new, state.selector].filter(Boolean).length > 1;
}

/**
 * The options that choose the two sides of a comparison.
 * @param {State} state
 */
function sides(state) {
  if (state.base) return { ...selection(state), run: "", old: state.base, new: state.run };
  return { ...selection(state), old_selector: state.old, new_selector: state.new };
}

/**
 * Keeps, of the picked frame's calls, those that meet a condition.
 * @param {State} state
 * @param {string} condition
 * @returns {Partial<State>}
 */
function narrowed(state, condition) {
  const { selector, under } = picked(state);
  const { pick, qualifier } = state;
  return { selector: `${selector} and ${condition}`, under, pick, qualifier, zoom: [], call: "" };
}

/**
 * What can be done to the selection with a frame.
 * @param {State} state
 * @param {FrameName} frame
 * @param {boolean} [isOutside] the selection has none of its calls
 * @returns {Record<"focus" | "hide" | "exclude", Partial<State>>}
 */
function frameActions(state, frame, isOutside) {
  const own = frameSelector(state.by, frame.name, frame.qualifier);
  const afresh = { zoom: [], pick: "", qualifier: "", call: "" };
  return {
    focus: { ...afresh, ...within(state, frame, isOutside) },
    hide: { ...afresh, hide: [...new Set([...state.hide, own])] },
    exclude: { ...afresh, exclude: [...new Set([...state.exclude, own])] },
  };
}

/* The options that the command takes as arguments, in their order, and those that it spells otherwise. */
const ARGUMENTS = ["old", "new", "selector", "key"];
const OPTION_WORDS = new Map([
  ["old_selector", "old"],
  ["new_selector", "new"],
]);

/**
 * @param {Question} question
 * @param {string} database
 */
function commandOf({ report, options }, database) {
  const values = (/** @type {string} */ name) =>
    [options[name] ?? []].flat().filter((v) => v !== "");
  const operands = [database, ...ARGUMENTS.flatMap(values).map(String)];
  const flags = Object.keys(options)
    .filter((name) => !ARGUMENTS.includes(name))
    .flatMap((name) => {
      const flag = `--${OPTION_WORDS.get(name) ?? name}`;
      return values(name).flatMap((value) => (value === true ? flag : [flag, String(value)]));
    });
  const dashed = operands.some((word) => word.startsWith("-"));
  const words = dashed ? [...flags, "--", ...operands] : [...operands, ...flags];
  return ["profdb", report, ...words].map(shellWord).join(" ");
}
