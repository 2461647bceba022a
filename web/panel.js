/* A part of the page that loads by itself. It shows its progress, its error, its notes and its
 * commands, and drops the work that is no longer wanted. */
"use strict";
/* exported Panel */

const PROGRESS_AFTER = 150; /* ms */
const PROGRESS_EVERY = 250;

/** One loading of a panel, with the notes and the commands of its answers. */
class Work {
  #task;
  #commands;
  /** @type {Set<string>} */
  #notes = new Set();

  /**
   * @param {{controller: AbortController, progress: () => Promise<number | undefined>}} [task]
   * @param {Set<string>} [commands]
   */
  constructor(task, commands = new Set()) {
    this.#task = task ?? { controller: new AbortController(), progress: async () => undefined };
    this.#commands = commands;
  }

  get signal() {
    return this.#task.controller.signal;
  }

  get notes() {
    return [...this.#notes];
  }

  get commands() {
    return [...this.#commands];
  }

  cancel() {
    this.#task.controller.abort();
  }

  /** @param {string} note */
  addNote(note) {
    this.#notes.add(note);
  }

  /** @param {string} command */
  addCommand(command) {
    this.#commands.add(command);
  }

  /** @param {Work} other whose notes and commands become this one's too */
  adopt(other) {
    for (const note of other.notes) this.addNote(note);
    for (const command of other.commands) this.addCommand(command);
  }

  /** A part of this work whose notes and commands are not shown, unless it is adopted. */
  aside() {
    return new Work(this.#task);
  }

  /** A part of this work whose commands are shown, but not its notes. */
  withoutNotes() {
    return new Work(this.#task, this.#commands);
  }

  /** @param {() => Promise<number | undefined>} progress */
  trackProgress(progress) {
    this.#task.progress = progress;
  }

  /** The percentage that is done, if it is known. */
  progress() {
    return this.#task.progress();
  }

  /**
   * Waits for a source, and goes on only if the work is still wanted.
   * @template Result
   * @param {Promise<Result>} promise
   */
  async get(promise) {
    const result = await promise;
    this.signal.throwIfAborted();
    return result;
  }
}

class Panel {
  /** @type {Panel[]} */
  static all = [];
  /** @type {Set<string>} These are at the foot of the page, so no panel repeats them. */
  static sharedNotes = new Set();

  /** What the panel shows or is loading, as JSON. */
  #inputs = "";
  #work = new Work();
  #finished = Promise.resolve();

  /** @param {string} id of an element, which gains the bar, the error and the foot */
  constructor(id) {
    this.root = byId(id);
    this.bar = Object.assign(element("progress", ""), { max: 100, hidden: true });
    this.error = Object.assign(element("p", "error"), { role: "alert", hidden: true });
    this.foot = element("div", "foot");
    this.root.classList.add("loads");
    this.root.append(this.bar, this.error, this.foot);
    Panel.all.push(this);
  }

  /** @param {Iterable<string>} notes */
  static share(notes) {
    Panel.sharedNotes = new Set(notes);
    const items = [...Panel.sharedNotes].map((note) => element("li", "", nameText(note)));
    byId("notes").replaceChildren(...items);
    for (const panel of Panel.all) if (!panel.isBusy) panel.showFoot();
  }

  get isBusy() {
    return this.root.ariaBusy === "true";
  }

  /** Settles when the latest loading has ended, in whatever way. */
  get finished() {
    return this.#finished;
  }

  /** @param {unknown} inputs are these what it shows, or is loading? */
  isFor(inputs) {
    return this.#inputs === JSON.stringify(inputs);
  }

  /** Stops loading, and makes the next `load` ask again. */
  cancel() {
    this.#work.cancel();
    this.#inputs = "";
    this.root.ariaBusy = "false";
    this.bar.hidden = true;
  }

  /** Cancels, and takes away the error and the foot. */
  clear() {
    this.cancel();
    this.#work = new Work();
    this.showOutcome();
  }

  /**
   * @param {unknown} inputs all that the result depends on; while they stay the same, nothing is done
   * @param {(work: Work) => Promise<void>} fill
   * @param {(error: Error) => void} [onError]
   */
  load(inputs, fill, onError) {
    if (!this.isFor(inputs)) this.#finished = this.#run(JSON.stringify(inputs), fill, onError);
  }

  /**
   * Loads more of what the panel shows, and keeps its foot.
   * @param {(work: Work) => Promise<void>} fill
   */
  extend(fill) {
    const earlier = this.#work;
    this.#finished = this.#run(this.#inputs, (work) => {
      work.adopt(earlier);
      return fill(work.aside());
    });
  }

  /**
   * @param {string} inputs
   * @param {(work: Work) => Promise<void>} fill
   * @param {(error: Error) => void} [onError]
   */
  async #run(inputs, fill, onError) {
    this.cancel();
    this.#inputs = inputs;
    const work = (this.#work = new Work());
    this.root.ariaBusy = "true";
    setTimeout(() => this.showProgress(work), PROGRESS_AFTER);
    const failure = await fill(work).catch((/** @type {Error} */ error) => error);
    if (work.signal.aborted) return;
    this.root.ariaBusy = "false";
    this.bar.hidden = true;
    this.showOutcome(failure || undefined);
    if (failure) onError?.(failure);
  }

  /** @param {Error} [failure] */
  showOutcome(failure) {
    this.error.hidden = !failure;
    this.error.textContent = failure ? failure.message.split("\n").map(nameText).join("\n") : "";
    this.showFoot();
  }

  /** @param {Work} work */
  async showProgress(work) {
    const busy = () => work === this.#work && this.isBusy;
    if (!busy()) return;
    if (this.bar.hidden) this.bar.removeAttribute("value");
    this.bar.hidden = false;
    const percent = await work.progress().catch(() => undefined);
    if (busy() && percent !== undefined && percent > 0) this.bar.value = percent;
    setTimeout(() => this.showProgress(work), PROGRESS_EVERY);
  }

  showFoot() {
    const { notes, commands } = this.#work;
    const own = notes.filter((note) => !Panel.sharedNotes.has(note));
    this.foot.replaceChildren(
      ...own.map((note) => element("p", "note", nameText(note))),
      ...commands.map(commandButton),
    );
  }
}

/** @param {string} command */
function commandButton(command) {
  const made = button("command", nameText(command), async () => {
    await navigator.clipboard.writeText(command);
    made.classList.add("copied");
    setTimeout(() => made.classList.remove("copied"), 1200);
  });
  made.title = `${command}\nClick to copy`;
  return made;
}
