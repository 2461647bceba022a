/* The colours of a flame graph's frames. */
"use strict";
/* exported Palette */

/** @typedef {{fill: string, ink?: string}} Paint `ink` replaces the theme's text colour. */

/* The costliest group of frames takes the first hue, and so on. */
const HUES = [58, 235, 150, 305, 98, 192, 355, 270, 125, 28];
const DARK_INK = "#15181e";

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
  /** @param {Level} level */
  constructor({ name, frames, flat }) {
    /** Functions are grouped by library or, where they all share one, by file. */
    const field = name !== "function" ? 0 : frames.some((f) => f[3] !== frames[0][3]) ? 3 : 1;
    /** @type {Map<unknown, number>} */
    const hues = new Map();
    /** @param {Frame} frame */
    const hueOf = (frame) => {
      if (!hues.has(frame[field])) hues.set(frame[field], HUES[hues.size % HUES.length]);
      return hues.get(frame[field]) ?? 0;
    };
    for (const [, frame] of flat) if (frame >= 0) hueOf(frames[frame]);
    this.hues = frames.map(hueOf);
    this.shades = frames.map((frame) => scatter(frame[0]));
    /* Hues vary within a group, by less where they must also tell groups apart. */
    this.spread = hues.size > 1 ? 22 : 56;
    this.dark = false;
  }

  get neutral() {
    return { fill: this.dark ? "hsl(220 9% 24%)" : "hsl(220 14% 90%)" };
  }

  get match() {
    return { fill: "oklch(76% 0.17 320)", ink: DARK_INK };
  }

  /** @param {number} frame */
  ofFrame(frame) {
    if (frame < 0) return this.neutral;
    const shade = this.shades[frame];
    const hue = this.hues[frame] + this.spread * (shade - 0.5);
    const lift = 8 * ((shade * 97) % 1);
    const fill = `oklch(${(this.dark ? 70 : 79) + lift}% 0.11 ${hue})`;
    return { fill, ink: DARK_INK };
  }

  /**
   * Red for more and blue for less, at its strongest from twice or half the cost.
   * @param {TreeNode} node
   */
  ofChange({ before, total }) {
    const change = (total ?? 0) - (before ?? 0);
    if (!change) return this.neutral;
    const strength = Math.min(1, (2 * Math.abs(change)) / Math.max(total ?? 0, before ?? 0, 1));
    const hue = change > 0 ? 4 : 212;
    const fill = this.dark
      ? `hsl(${hue} ${65 * strength ** 0.6}% ${24 + 19 * strength}%)`
      : `hsl(${hue} ${90 * strength ** 0.4}% ${90 - 21 * strength}%)`;
    return { fill };
  }
}
