/* A part of the page that loads by itself. It shows its progress, its error, its notes and its
 * commands, and drops the work that is no longer wanted. */
"use strict";
/* exported Panel */

const PROGRESS_AFTER = 150; /* ms */
const PROGRESS_EVERY = 250;

/** One loading of a panel. */
class Work {
  constructor() {
    this.controller = new AbortController();
    /** @type {Set<string>} */
    this.notes = new Set();
    /** @type {string[]} */
    this.commands = [];
    /** @type {() => Promise<number | undefined>} The percentage that is done, if it is known. */
    this.progress = async () => undefined;
  }

  /**
   * Waits for a source, and goes on only if the work is still wanted.
   * @template Result
   * @param {Promise<Result>} promise
   */
  async get(promise) {
    const result = await promise;
    this.controller.signal.throwIfAborted();
    return result;
  }
}

class Panel {
  /** @type {Panel[]} */
  static all = [];
  /** @type {Set<string>} These are at the foot of the page, so no panel repeats them. */
  static sharedNotes = new Set();

  /** @param {string} id of an element, which gains the bar, the error and the foot */
  constructor(id) {
    this.root = byId(id);
    this.bar = Object.assign(element("progress", ""), { max: 100, hidden: true });
    this.error = Object.assign(element("p", "error"), { role: "alert", hidden: true });
    this.foot = element("div", "foot");
    this.root.classList.add("loads");
    this.root.append(this.bar, this.error, this.foot);
    this.work = new Work();
    this.loaded = "";
    Panel.all.push(this);
  }

  /** @param {Iterable<string>} notes */
  static share(notes) {
    Panel.sharedNotes = new Set(notes);
    const items = [...Panel.sharedNotes].map((note) => element("li", "", nameText(note)));
    byId("notes").replaceChildren(...items);
    for (const panel of Panel.all) if (panel.root.ariaBusy !== "true") panel.showFoot();
  }

  cancel() {
    this.work.controller.abort();
    this.loaded = "";
    this.root.ariaBusy = "false";
    this.bar.hidden = true;
  }

  /**
   * @param {unknown} inputs all that the result depends on; while they stay the same, nothing is done
   * @param {(work: Work) => Promise<void>} fill
   * @param {(error: Error) => void} [onError]
   */
  async load(inputs, fill, onError) {
    if (this.loaded === JSON.stringify(inputs)) return;
    this.cancel();
    this.loaded = JSON.stringify(inputs);
    const work = (this.work = new Work());
    this.root.ariaBusy = "true";
    setTimeout(() => this.showProgress(work), PROGRESS_AFTER);
    const failure = await fill(work).catch((/** @type {Error} */ error) => error);
    if (work.controller.signal.aborted) return;
    this.root.ariaBusy = "false";
    this.bar.hidden = true;
    this.error.hidden = !failure;
    this.error.textContent = failure ? failure.message.split("\n").map(nameText).join("\n") : "";
    this.showFoot();
    if (failure) onError?.(failure);
  }

  /** @param {Work} work */
  async showProgress(work) {
    const busy = () => work === this.work && this.root.ariaBusy === "true";
    if (!busy()) return;
    if (this.bar.hidden) this.bar.removeAttribute("value");
    this.bar.hidden = false;
    const percent = await work.progress().catch(() => undefined);
    if (busy() && percent !== undefined && percent > 0) this.bar.value = percent;
    setTimeout(() => this.showProgress(work), PROGRESS_EVERY);
  }

  showFoot() {
    const { notes, commands } = this.work;
    const own = [...notes].filter((note) => !Panel.sharedNotes.has(note));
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
