/* The timeline: a ruler, the density of the selected calls, and each thread's calls or samples. */
"use strict";
/* exported Timeline */

const RULER_HEIGHT = 20;
const DENSITY_HEIGHT = 18;
const SAMPLES_HEIGHT = 3 * BOX_HEIGHT;
const SHORTEST_SPAN = 10; /* ns */
const LEAST_DRAG = 4; /* pixels */

/**
 * @typedef {[from: number, to: number]} Span
 * @typedef {{row: TimelineRow, frame: Frame | null, line: Line}} Slice
 * @typedef {{kind: "thread" | "calls" | "samples", top: number, height: number, slices: Slice[], title?: string}} Line
 *
 * @typedef {object} TimelineHost
 * @property {(slice: Slice) => Paint} colour
 * @property {(slice: Slice) => boolean} isPicked it is the chosen call
 * @property {(slice: Slice) => boolean} isMarked it is a call of the picked function
 * @property {(slice: Slice | null) => void} point the mouse or the keys are on a slice
 * @property {(slice: Slice) => void} choose
 * @property {(frame: Frame | null, event: MouseEvent) => void} menu
 * @property {(span: Span) => void} setSpan
 * @property {(span: Span) => void} setWindow
 */

/**
 * Samples are drawn by their cost. Calls that are too short to see are drawn by how many start in a
 * given time, of which the root keeps the quiet stretches visible.
 * @param {TimelineRow} row
 */
function barOf({ start, duration, total, calls }) {
  return [start, start + duration, total ?? Math.sqrt((calls ?? 0) / Math.max(duration, 1))];
}

class Timeline extends CanvasView {
  /**
   * @param {HTMLElement} scroller
   * @param {TimelineHost} host
   */
  constructor(scroller, host) {
    super(scroller);
    this.host = host;
    /** The run's duration. */
    this.end = 1;
    /** @type {Span} */
    this.span = [0, 1];
    /** @type {Span | null} The window of the other views, or the one being dragged. */
    this.window = null;
    /** @type {Line[]} */
    this.lines = [];
    /** The largest value of a bar. All threads share this scale, so that they can be compared. */
    this.tallest = 0;
    /** @type {Bucket[]} How many selected calls start when. */
    this.density = [];
    /** @type {Slice | null} */
    this.hovered = this.cursor = /** @type {Slice | null} */ (null);
    /** @type {{x: number, span: Span, pans: boolean, moved: boolean} | null} */
    this.drag = null;
    this.listen();
  }

  /** The frame that the keys act on, if the mouse or the focus is here. */
  get current() {
    return (this.hovered ?? (document.activeElement === this.scroller ? this.cursor : null))?.frame;
  }

  listen() {
    const { scroller, canvas, host } = this;
    new ResizeObserver(() => this.draw()).observe(scroller);
    for (const type of ["scroll", "focus", "blur"])
      scroller.addEventListener(type, () => this.draw());
    canvas.addEventListener("pointerdown", ({ button: pressed, offsetX, shiftKey, pointerId }) => {
      if (pressed > 1) return;
      this.drag = { x: offsetX, span: this.span, pans: shiftKey || pressed === 1, moved: false };
      canvas.setPointerCapture(pointerId);
    });
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerup", () => this.drop());
    canvas.addEventListener("pointercancel", () => (this.drag = null));
    canvas.addEventListener("pointerleave", () => this.hover(null));
    canvas.addEventListener("wheel", (event) => this.handleWheel(event), { passive: false });
    canvas.addEventListener("contextmenu", (event) =>
      host.menu(this.sliceAt(event)?.frame ?? null, event),
    );
    canvas.addEventListener("click", (event) => {
      const slice = this.drag?.moved ? null : this.sliceAt(event);
      this.drag = null;
      if (slice && event.detail > 1) this.frameSlice(slice);
      else if (slice?.frame) host.choose((this.cursor = slice));
    });
    scroller.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !this.press(event.key)) return;
      event.preventDefault();
      event.stopPropagation();
    });
  }

  /**
   * @param {TimelineRow[]} rows
   * @param {Frames} frames
   * @param {string[]} titles of the threads
   */
  show(rows, frames, titles) {
    const { id } = this.cursor?.row ?? {};
    let top = RULER_HEIGHT + DENSITY_HEIGHT;
    let [first, threads] = [0, 0];
    this.lines = [];
    this.hovered = this.cursor = null;
    for (const row of rows) {
      if (!row.depth) first = this.lines.length;
      if (!this.lines[first + row.depth]) {
        const kind = !row.depth ? "thread" : row.total === null ? "calls" : "samples";
        const height = kind === "samples" ? SAMPLES_HEIGHT : BOX_HEIGHT;
        const title = row.depth ? undefined : titles[threads++];
        this.lines.push({ kind, top, height, slices: [], title });
        top += height;
      }
      const line = this.lines[first + row.depth];
      const slice = { row, frame: row.id === null ? null : frames.of(row), line };
      line.slices.push(slice);
      if (id && row.id === id) this.cursor = slice;
    }
    const bars = rows.filter(({ depth, id: call }) => depth && call === null).map(barOf);
    this.tallest = bars.reduce((most, [, , value]) => Math.max(most, value), 0);
    this.sheet.style.height = `${top}px`;
    this.draw();
  }

  /** Scrolls to the call that is picked, if it has a slice. */
  revealPicked() {
    const slice = this.lines.flatMap(({ slices }) => slices).find(this.host.isPicked);
    if (slice) this.moveTo(slice);
  }

  /** @param {number} x */
  timeAt(x) {
    const [from, to] = this.span;
    return from + ((to - from) * x) / this.scroller.clientWidth;
  }

  /** @param {number} time */
  xOf(time) {
    const [from, to] = this.span;
    return (this.scroller.clientWidth * (time - from)) / (to - from);
  }

  /**
   * Shows a stretch of time, moved to lie within the run.
   * @param {number} from
   * @param {number} length
   */
  showSpan(from, length) {
    const kept = Math.round(Math.min(Math.max(length, SHORTEST_SPAN), this.end));
    const start = Math.round(Math.max(0, Math.min(from, this.end - kept)));
    this.host.setSpan([start, start + kept]);
  }

  /**
   * @param {number} factor by which the span grows
   * @param {number} [x] stays where it is
   */
  zoom(factor, x = this.scroller.clientWidth / 2) {
    const [from, to] = this.span;
    const length = Math.max((to - from) * factor, SHORTEST_SPAN);
    this.showSpan(this.timeAt(x) - (length * x) / this.scroller.clientWidth, length);
  }

  /** @param {number} share of the span */
  pan(share) {
    const [from, to] = this.span;
    this.showSpan(from + (to - from) * share, to - from);
  }

  /** @param {Slice} slice comes to fill most of the width */
  frameSlice({ row: { start, duration } }) {
    this.showSpan(start - duration / 10, duration * 1.2);
  }

  /** @param {WheelEvent} event with Ctrl, as a pinch also sends it, zooms; sideways it pans */
  handleWheel(event) {
    const scale = event.deltaMode ? BOX_HEIGHT : 1;
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    if (event.ctrlKey || event.metaKey)
      this.zoom(Math.exp(Math.max(-50, Math.min(event.deltaY * scale, 50)) / 100), event.offsetX);
    else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY))
      this.pan((sideways * scale) / this.scroller.clientWidth);
    else return;
    event.preventDefault();
  }

  /** @param {PointerEvent} event */
  move(event) {
    const { drag } = this;
    if (!drag || !event.buttons) return this.hover(this.sliceAt(event));
    drag.moved ||= Math.abs(event.offsetX - drag.x) > LEAST_DRAG;
    if (!drag.moved) return;
    const [from, to] = drag.span;
    if (drag.pans)
      return this.showSpan(from + this.timeAt(drag.x) - this.timeAt(event.offsetX), to - from);
    const ends = [drag.x, event.offsetX].map((x) =>
      Math.round(Math.max(from, Math.min(this.timeAt(x), to))),
    );
    this.window = [Math.min(...ends), Math.max(...ends)];
    this.draw();
  }

  drop() {
    const { drag, window } = this;
    if (drag?.moved && !drag.pans && window && window[0] < window[1]) this.host.setWindow(window);
  }

  /** @param {MouseEvent} event */
  sliceAt({ offsetX, offsetY }) {
    if (offsetY < RULER_HEIGHT + DENSITY_HEIGHT) return null;
    const y = offsetY + this.scroller.scrollTop;
    const time = this.timeAt(offsetX);
    const line = this.lines.find(({ top, height }) => top <= y && y < top + height);
    return (
      line?.slices.find(({ row }) => row.start <= time && time < row.start + row.duration) ?? null
    );
  }

  /** @param {Slice | null} slice */
  hover(slice) {
    if (slice === this.hovered) return;
    this.hovered = slice;
    this.host.point(slice ?? this.cursor);
    this.draw();
  }

  /** @param {Slice} slice */
  moveTo(slice) {
    const { top, height } = slice.line;
    this.hovered = null;
    this.cursor = slice;
    this.reveal(top - RULER_HEIGHT - DENSITY_HEIGHT - BOX_HEIGHT, top + height + 2 * BOX_HEIGHT);
    this.host.point(slice);
    this.draw();
  }

  /**
   * @param {string} key
   * @returns {boolean} whether it meant anything
   */
  press(key) {
    const cursor = this.cursor ?? this.lines[0]?.slices[0];
    const middle = cursor ? cursor.row.start + cursor.row.duration / 2 : 0;
    const x = this.cursor
      ? Math.max(0, Math.min(this.xOf(middle), this.scroller.clientWidth))
      : undefined;
    /** @param {number} step */
    const sideways = (step) => cursor?.line.slices[cursor.line.slices.indexOf(cursor) + step];
    /** @param {number} step */
    const nearest = (step) => {
      const { slices = [] } =
        this.lines[this.lines.findIndex((l) => l === cursor?.line) + step] ?? {};
      return slices.find(({ row }) => row.start + row.duration > middle) ?? slices.at(-1);
    };
    const moves = {
      ArrowLeft: sideways(-1),
      ArrowRight: sideways(1),
      ArrowUp: nearest(-1),
      ArrowDown: nearest(1),
    };
    const actions = {
      w: () => this.zoom(1 / 2, x),
      s: () => this.zoom(2, x),
      a: () => this.pan(-1 / 4),
      d: () => this.pan(1 / 4),
      z: () => cursor && this.frameSlice(cursor),
      Enter: () => cursor?.frame && this.host.choose(cursor),
    };
    const next = moves[/** @type {keyof moves} */ (key)];
    if (next) this.moveTo(next);
    actions[/** @type {keyof actions} */ (key)]?.();
    return key in moves || key in actions;
  }

  draw() {
    const { context, scroller } = this;
    const height = this.clear();
    const style = getComputedStyle(scroller);
    const colour = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
    for (const line of this.lines) {
      const top = line.top - scroller.scrollTop;
      if (top + line.height < 0 || top > height) continue;
      if (line.kind === "thread") this.drawThread(line, top, colour("hover"));
      for (const slice of line.slices) if (slice.frame) this.drawCall(slice, top);
      if (line.kind === "thread") continue;
      const bars = line.slices.filter(({ frame }) => !frame).map(({ row }) => barOf(row));
      const fill = colour(line.kind === "samples" ? "column" : "short");
      this.drawBars(bars, top, line.height - 1, fill, this.tallest);
    }
    context.fillStyle = colour("panel");
    context.fillRect(0, 0, scroller.clientWidth, RULER_HEIGHT + DENSITY_HEIGHT);
    const starts = this.density.map(({ low, high, calls }) => [low, high, calls / (high - low)]);
    const most = Math.max(...starts.map(([, , rate]) => rate));
    this.drawBars(starts, RULER_HEIGHT, DENSITY_HEIGHT - 2, colour("accent"), most);
    this.drawRuler(colour("faint"));
    this.drawMoreBelow(height, colour("panel"), colour("accent"));
    if (!this.window) return;
    const [left, right] = this.window.map((time) => Math.max(-2, Math.min(this.xOf(time), 1e5)));
    context.fillStyle = colour("outside");
    context.fillRect(0, RULER_HEIGHT, left, height);
    context.fillRect(right, RULER_HEIGHT, 1e5, height);
    context.fillStyle = colour("accent");
    for (const x of [left, right]) context.fillRect(x - 1, 0, 2, height);
  }

  /**
   * @param {Slice} slice
   * @param {number} top
   */
  drawCall(slice, top) {
    const { row, frame } = slice;
    const left = Math.max(0, this.xOf(row.start));
    const width =
      Math.min(this.xOf(row.start + row.duration), this.scroller.clientWidth + 1) - left;
    if (width < 0) return;
    const focused = slice === this.cursor && this.scroller.matches(":focus-visible");
    const isMarked = slice === this.hovered || this.host.isMarked(slice);
    const outline = focused || this.host.isPicked(slice) ? 2 : +isMarked;
    const figure = () => costText(row.duration, "ns");
    this.drawBox(
      { left, top, width },
      this.host.colour(slice),
      outline,
      frame?.label ?? "",
      figure,
    );
    /* A call that is too narrow for an outline is marked by a stroke beneath it. */
    if (!outline || width > 4) return;
    this.context.fillStyle = this.ink;
    this.context.fillRect(left, top + BOX_HEIGHT - 4, Math.max(width, 2), 3);
  }

  /**
   * Says how many threads start below the part in view.
   * @param {number} height of that part
   * @param {string} fill
   * @param {string} ink
   */
  drawMoreBelow(height, fill, ink) {
    const { scrollTop, clientWidth } = this.scroller;
    const { length } = this.lines.filter(
      ({ kind, top }) => kind === "thread" && top + BOX_HEIGHT > scrollTop + height,
    );
    if (!length) return;
    const text = `↓ ${length} more ${length > 1 ? "threads" : "thread"}`;
    const width = this.context.measureText(text).width + 12;
    const place = { left: clientWidth - width + 1, top: height - BOX_HEIGHT + 1, width };
    this.drawBox(place, { fill, ink }, 0, text, () => "");
  }

  /**
   * @param {Line} line
   * @param {number} top
   * @param {string} fill
   */
  drawThread({ title = "", slices }, top, fill) {
    const { calls } = slices[0].row;
    const place = { left: 0, top, width: this.scroller.clientWidth + 1 };
    const figure = () => (calls === null ? "" : `${countText(calls)} calls start in this span`);
    this.drawBox(place, { fill }, 0, title, figure);
  }

  /**
   * @param {number[][]} bars the start, the end and the value of each
   * @param {number} top
   * @param {number} height
   * @param {string} fill
   * @param {number} most the value that fills the height
   */
  drawBars(bars, top, height, fill, most) {
    this.context.fillStyle = fill;
    for (const [start, end, value] of bars) {
      const [left, right] = [start, end].map((time) => Math.max(-1, Math.min(this.xOf(time), 1e5)));
      const tall = Math.max(3, (height * value) / (most || 1));
      this.context.fillRect(left, top + height - tall, Math.max(right - left, 1), tall);
    }
  }

  /** @param {string} ink */
  drawRuler(ink) {
    const [from, to] = this.span;
    const step = Math.max(1, roundStep(((to - from) * 110) / this.scroller.clientWidth));
    this.context.fillStyle = ink;
    for (let time = Math.ceil(from / step) * step; time < to; time += step) {
      this.context.fillRect(this.xOf(time), 3, 1, RULER_HEIGHT - 5);
      this.context.fillText(instantText(time, step), this.xOf(time) + 4, RULER_HEIGHT / 2);
    }
  }
}
