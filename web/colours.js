/* The colours of frames and calls. */
"use strict";
/* exported Palette */

/** @typedef {{fill: string, ink?: string}} Paint `ink` replaces the theme's text colour. */

/* The first group of frames to be drawn takes the first hue, and so on. */
const HUES = [58, 235, 150, 305, 98, 192, 355, 270, 125, 28];
const DARK_INK = "#101318";

/**
 * @param {string} text
 * @returns {number} from 0 to 1, and the same in every report
 */
function scatter(text) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return (hash >>> 0) / 2 ** 32;
}

class Palette {
  constructor() {
    this.dark = false;
    /** @type {"name" | "file" | "library"} What gives a frame its hue. */
    this.field = "name";
    /** @type {Map<string | null, number>} */
    this.hues = new Map();
    this.data = "";
  }

  /**
   * Functions are grouped by library or, where they all share one, by file. The groups are kept
   * while the data is the same, so that a zoom changes no colour.
   * @param {State} state
   * @param {Frame[]} frames the most prominent first
   */
  learn({ run, by }, frames) {
    if (this.data !== `${run} ${by}` && frames.length) {
      this.data = `${run} ${by}`;
      this.hues.clear();
      const libraries = frames.some(({ library }) => library !== frames[0].library);
      this.field = by !== "function" ? "name" : libraries ? "library" : "file";
    }
    for (const { [this.field]: group } of frames)
      if (!this.hues.has(group)) this.hues.set(group, HUES[this.hues.size % HUES.length]);
  }

  /** @returns {Paint} */
  get neutral() {
    return { fill: this.dark ? "hsl(220 9% 24%)" : "hsl(220 14% 90%)" };
  }

  /** @returns {Paint} */
  get match() {
    return { fill: "oklch(76% 0.17 320)", ink: DARK_INK };
  }

  /**
   * @param {Frame | null} frame
   * @param {boolean} [pale]
   * @returns {Paint}
   */
  ofFrame(frame, pale) {
    if (!frame) return this.neutral;
    const shade = scatter(frame.name);
    /* Hues vary within a group, by less where they must also tell groups apart. */
    const spread = this.hues.size > 1 ? 22 : 56;
    const hue = (this.hues.get(frame[this.field]) ?? HUES[0]) + spread * (shade - 0.5);
    const colour = `${(this.dark ? 72 : 79) + 8 * ((shade * 97) % 1)}% 0.11 ${hue}`;
    return pale ? { fill: `oklch(${colour} / 35%)` } : { fill: `oklch(${colour})`, ink: DARK_INK };
  }

  /**
   * Red for more and blue for less, at its strongest from twice or half the cost.
   * @param {TreeNode} node
   * @returns {Paint}
   */
  ofChange({ before, total }) {
    const change = (total ?? 0) - (before ?? 0);
    if (!change) return this.neutral;
    const strength = Math.min(1, (2 * Math.abs(change)) / Math.max(total ?? 0, before ?? 0, 1));
    const hue = change > 0 ? 4 : 212;
    const fill = this.dark
      ? `hsl(${hue} ${65 * strength ** 0.6}% ${24 + 16 * strength}%)`
      : `hsl(${hue} ${90 * strength ** 0.4}% ${90 - 21 * strength}%)`;
    return { fill };
  }
}
