/* Numbers and names as people read them. Numbers are scaled as the command scales them. */
"use strict";
/* exported costText, countText, shareText, changeText, growthText, instantText, marked */
/* exported nameText, fitName, shellWord */

/** @type {Map<string, {step: number, exactBelow: number, suffixes: string[]}>} */
const SCALES = new Map([
  ["ns", { step: 1000, exactBelow: 1000, suffixes: ["ns", "µs", "ms", "s"] }],
  [
    "bytes",
    { step: 1024, exactBelow: 1024, suffixes: ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"] },
  ],
]);
const COUNT_SCALE = { step: 1000, exactBelow: 1e7, suffixes: ["", "k", "M", "G", "T", "P", "E"] };
const FRACTIONS = new Map([
  ["thousandths", 1e3],
  ["millionths", 1e6],
  ["billionths", 1e9],
]);
const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 9 });
const UNKNOWN = "–";

/** @param {Cost} count */
function countText(count) {
  return count === null ? UNKNOWN : GROUPED.format(count);
}

/** @param {number} number */
function threeDigits(number) {
  const hundredths = Math.round(number * 100);
  const tenths = Math.round(number * 10);
  if (hundredths < 1000) return (hundredths / 100).toFixed(2);
  return tenths < 1000 ? (tenths / 10).toFixed(1) : countText(Math.round(number));
}

/**
 * @param {Cost} cost
 * @param {string} unit
 */
function costText(cost, unit) {
  if (cost === null) return UNKNOWN;
  const { step, exactBelow, suffixes } = SCALES.get(unit) ?? COUNT_SCALE;
  let scaled = Math.abs(cost) / (FRACTIONS.get(unit) ?? 1);
  let power = 0;
  if (scaled >= exactBelow)
    for (; scaled >= step - 0.5 && power + 1 < suffixes.length; power++) scaled /= step;
  const rounded = scaled < 100 ? +scaled.toPrecision(3) : Math.round(scaled);
  const digits = power ? threeDigits(scaled) : countText(rounded);
  return `${cost < 0 ? "-" : ""}${digits} ${suffixes[power]}`.trimEnd();
}

/**
 * A point in time, with the digits that tell it from another one `step` away.
 * @param {number} time
 * @param {number} step
 */
function instantText(time, step) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(time, step, 1)) / 3));
  const digits = 3 * power - Math.floor(Math.log10(Math.max(step, 1)));
  return `${(time / 1000 ** power).toFixed(Math.max(digits, 0))} ${["ns", "µs", "ms", "s"][power]}`;
}

/**
 * @param {string} text a figure
 * @param {number} estimated
 */
function marked(text, estimated) {
  return estimated && text !== UNKNOWN ? `~${text}` : text;
}

/**
 * @param {Cost} part
 * @param {Cost} whole
 */
function shareText(part, whole) {
  if (part === null || !whole) return UNKNOWN;
  return `${(Math.round((1000 * part) / whole) / 10).toFixed(1)}%`;
}

/**
 * @param {Cost} before
 * @param {Cost} after
 * @param {string} unit
 */
function changeText(before, after, unit) {
  const change = (after ?? 0) - (before ?? 0);
  return (change > 0 ? "+" : "") + costText(change, unit);
}

/**
 * @param {Cost} before
 * @param {Cost} after
 */
function growthText(before, after) {
  if (!before) return after ? "new" : UNKNOWN;
  if (!after) return "gone";
  return (after > before ? "+" : "") + shareText(after - before, before);
}

/**
 * Spells out the characters that would break a name's line, or reorder it.
 * @param {string} name
 */
function nameText(name) {
  return name.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (character) =>
    character === "\n" ? "\\n" : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/**
 * Replaces what is inside each outermost pair of brackets.
 * @param {string} name
 * @param {string} brackets the opening one and the closing one
 */
function withoutInsides(name, [opening, closing]) {
  let [result, depth, start] = ["", 0, 0];
  for (let at = 0; at < name.length; at++) {
    if (!depth && name.endsWith("operator", at))
      at += /^[<>=]*/.exec(name.slice(at))?.[0].length ?? 0;
    if (name[at] === opening && !depth++) {
      result += name.slice(start, at + 1);
      start = at + 1;
    } else if (name[at] === closing && depth && !--depth && at > start + 1) {
      result += "…";
      start = at;
    }
  }
  return result + name.slice(start);
}

/**
 * Shortens a name until it fits, and keeps its own last part the longest. Template arguments go
 * first, then parameters, then the namespaces, classes or folders before it.
 * @param {string} name
 * @param {(text: string) => boolean} fits
 */
function fitName(name, fits) {
  if (fits(name)) return name;
  const bare = withoutInsides(name, "<>");
  if (fits(bare)) return bare;
  let rest = withoutInsides(bare, "()");
  if (fits(rest)) return rest;
  /* A dot before a file's type, or before a compiler's suffix such as "isra.0", separates nothing. */
  const dot = /\.(?=\D\S{3})(?![\w.]*\.\d+$)/;
  /* A Go method has a path, and then its package and its receiver before dots. */
  const separators = /\.\(.*\)\./.test(rest)
    ? [/\//, /\./]
    : [[/::/, /\//].find((each) => each.test(rest)) ?? dot];
  let mark = "";
  for (const separator of separators)
    for (
      let found;
      (found = separator.exec(rest)) && found.index + found[0].length < rest.length;
    ) {
      rest = rest.slice(found.index + found[0].length);
      mark = "…";
      if (fits(mark + found[0] + rest)) return mark + found[0] + rest;
    }
  /* Names that share a prefix, as a C library's do, differ at their end. */
  const characters = [...rest.replace(/(?<=.)(<…>)?\(…?\).*/, "")];
  const cut = (/** @type {number} */ kept) => {
    if (kept >= characters.length) return mark + characters.join("");
    const head = kept < 15 ? 0 : Math.floor(kept / 3);
    return `${characters.slice(0, head).join("")}…${characters.slice(characters.length - kept + head).join("")}`;
  };
  let kept = 0;
  for (let step = 128; step >= 1; step /= 2)
    if (kept + step <= characters.length && fits(cut(kept + step))) kept += step;
  return cut(kept);
}

/** @param {string} word */
function shellWord(word) {
  return /^[\w%+,./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
