/* Numbers and names as people read them. Numbers are scaled as src/render/units.c scales them. */
"use strict";
/* exported costText, countText, shareText, changeText, growthText, nameText, shellWord */

/** @type {Map<string, {step: number, exactBelow: number, suffixes: string[]}>} */
const SCALES = new Map([
  ["ns", { step: 1000, exactBelow: 1000, suffixes: ["ns", "µs", "ms", "s"] }],
  [
    "bytes",
    { step: 1024, exactBelow: 1024, suffixes: ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"] },
  ],
]);
const COUNT_SCALE = { step: 1000, exactBelow: 1e7, suffixes: ["", "k", "M", "G", "T", "P", "E"] };
const UNKNOWN = "–";

/** @param {Cost} count */
function countText(count) {
  return count === null ? UNKNOWN : String(count).replace(/\B(?=(\d{3})+$)/g, ",");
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
  let scaled = Math.abs(cost);
  let power = 0;
  if (scaled >= exactBelow)
    for (; scaled >= step - 0.5 && power + 1 < suffixes.length; power++) scaled /= step;
  const digits = power ? threeDigits(scaled) : countText(scaled);
  return `${cost < 0 ? "-" : ""}${digits} ${suffixes[power]}`.trimEnd();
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

/** @param {string} word */
function shellWord(word) {
  return /^[\w%+,./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
