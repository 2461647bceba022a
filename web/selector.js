/* The selector box, which completes names, keys and values, and shows where an error is. */
"use strict";
/* exported SelectorBox */

const MOST_COMPLETIONS = 12;
const MOST_RARE_NAMES = 2000;
const CALL_KEYS = [
  "function",
  "file",
  "library",
  "duration",
  "@self",
  "@cpu",
  "@start",
  "@id",
  "@thread",
  "@source",
];
const DURATIONS = ["p50", "p95", "p99", "1us", "1ms", "1s"];

/** @typedef {{text: string, insert: string, kind: string}} Completion */

/** @type {(kind: string, text: string) => Completion} */
const completionOf = (kind, text) => ({ kind, text, insert: quoted(text) });

/** @param {NamedRow} row */
function nameCompletions({ name, file, library }) {
  return Object.entries({ function: name, file, library }).flatMap(([kind, text]) =>
    text ? completionOf(kind, text) : [],
  );
}

/**
 * Takes apart the text before the caret.
 * @param {string} text
 * @returns {{earlier: string, key: string, start: number, typed: string}} `earlier` is the selector
 *   that the last clause narrows, if it does; `start` is where the word being typed starts
 */
function lastClause(text) {
  const masked = text.replace(/"(\\.|[^"\\])*("|$)|'(\\.|[^'\\])*('|$)/gs, (all) =>
    "_".repeat(all.length),
  );
  const [before] = /^(?:.*\s(?:and|or)\s)?(?:[\s(]|not\s)*/is.exec(masked) ?? [""];
  const [operator = "", key = ""] =
    /^([^\s=!<>~:(]+)\s*(?:!=|[<>]=?|[=~])\s*/.exec(masked.slice(before.length)) ?? [];
  const start = before.length + operator.length;
  const unquoted = (/** @type {string} */ word) => word.replace(/^["']|["']$/g, "");
  const narrows = /\sand\s+(not\s+)?$/i.exec(before);
  return {
    earlier: narrows ? text.slice(0, narrows.index) : "",
    key: unquoted(text.slice(before.length, before.length + key.length)),
    start,
    typed: unquoted(text.slice(start)),
  };
}

class SelectorBox {
  /**
   * @param {Page} page
   * @param {ServerSource} server
   */
  constructor(page, server) {
    this.page = page;
    this.server = server;
    this.input = /** @type {HTMLInputElement} */ (byId("selector"));
    this.list = byId("completions");
    this.applied = "";
    /** @type {Completion[]} */
    this.shown = [];
    this.cursor = -1;
    /** @type {Map<string, Completion[]>} What the open questions have found, by their options. */
    this.found = new Map();
    /** @type {Map<string, Work>} */
    this.asking = new Map();
    /** @type {Set<Completion[]>} The lists among those that were cut short. */
    this.cut = new Set();
    /** @type {{text: string, work: Work, found: Completion[]} | null} The names that `top` cut. */
    this.rare = null;
    this.input.addEventListener("input", () => this.complete());
    this.input.addEventListener("blur", () => this.close());
    this.input.addEventListener("keydown", (event) => {
      if (event.key === "Tab" && event.shiftKey) return;
      if (this.press(event.key)) event.preventDefault();
    });
    this.list.addEventListener("mousedown", (event) => event.preventDefault());
  }

  /** @param {State} state */
  show({ selector }) {
    if (selector === this.applied) return;
    this.applied = this.input.value = selector;
    this.showError(null);
  }

  /** @param {Error | null} error of a question about the selection */
  showError(error) {
    const [start, length] = error instanceof Refusal ? error.place : [];
    const bytes = new TextEncoder().encode(this.applied);
    const part = (/** @type {number} */ from, to = Infinity) =>
      nameText(new TextDecoder().decode(bytes.slice(from, to)));
    const fault = byId("selector-error");
    fault.hidden = start === undefined;
    this.input.ariaInvalid = String(!fault.hidden);
    if (!error || fault.hidden) return;
    const mark = element("mark", "", part(start, start + length) || " ");
    const place = element("code", "", part(0, start), mark, part(start + length));
    fault.replaceChildren(place, nameText(error.message));
  }

  /**
   * @param {string} key
   * @returns {boolean} whether it meant anything
   */
  press(key) {
    const { shown, cursor } = this;
    if (key === "ArrowDown" && !shown.length) this.complete();
    else if (key === "ArrowDown" || key === "ArrowUp")
      this.offer(
        shown,
        (Math.max(cursor, key === "ArrowUp" ? 0 : -1) +
          shown.length +
          (key === "ArrowUp" ? -1 : 1)) %
          shown.length,
      );
    else if ((key === "Tab" && shown.length) || (key === "Enter" && shown[cursor]))
      this.accept(shown[Math.max(cursor, 0)], key === "Enter");
    else if (key === "Enter") this.apply();
    else if (key === "Escape" && shown.length) this.close();
    else if (key === "Escape") {
      this.input.value = this.applied;
      this.input.blur();
    } else return false;
    return true;
  }

  apply() {
    const selector = this.input.value.trim();
    this.close();
    if (selector !== this.applied)
      this.page.go({ selector, zoom: [], pick: "", qualifier: "", call: "" });
  }

  /**
   * @param {Completion} completion
   * @param {boolean} applies
   */
  accept({ insert, kind }, applies) {
    const { input } = this;
    const caret = input.selectionStart ?? 0;
    input.setRangeText(insert, lastClause(input.value.slice(0, caret)).start, caret, "end");
    if (kind === "key") this.complete();
    else if (applies) this.apply();
    else this.close();
  }

  close() {
    for (const work of this.asking.values()) work.cancel();
    this.asking.clear();
    this.rare?.work.cancel();
    this.rare = null;
    this.found.clear();
    this.cut.clear();
    this.offer([], -1);
  }

  /**
   * Gives what a question has found so far. When it is answered, the list is made again.
   * @param {string} report
   * @param {Question["options"]} options
   * @param {(row: ValueRow) => Completion[]} completionsOf
   */
  ask(report, options, completionsOf) {
    const all = { run: this.page.state.run, ...options };
    const name = JSON.stringify(all);
    if (!this.asking.has(name)) {
      const work = new Work();
      this.asking.set(name, work);
      /** @param {Answer<ValueRow>} answer */
      const keep = ({ rows }) => {
        const listed = rows.filter(({ others }) => !others);
        const found = listed.flatMap(completionsOf);
        this.found.set(name, found);
        if (listed.length < rows.length) this.cut.add(found);
        this.complete();
      };
      /* Half a selector is often wrong. Its error is shown once it is applied. */
      this.server.ask(work, report, all).then(keep, () => {});
    }
    return this.found.get(name) ?? [];
  }

  /**
   * Asks for the names that hold what was typed. Until they come, it gives those of the last text.
   * @param {string} level
   * @param {string} typed
   */
  rareNames(level, typed) {
    const text = `${level}~${quoted(globOf(typed, true))}`;
    if (this.rare?.text === text) return this.rare.found;
    this.rare?.work.cancel();
    const rare = (this.rare = { text, work: new Work(), found: this.rare?.found ?? [] });
    /** @param {Answer<CostRow>} answer */
    const keep = ({ rows }) => {
      rare.found = rows.filter(({ others }) => !others).flatMap(nameCompletions);
      this.complete();
    };
    /* At depth 1, `callers` lists the selected functions alone. */
    const options = { run: this.page.state.run, selector: text, depth: 1, limit: MOST_RARE_NAMES };
    this.server.ask(rare.work, "callers", options).then(keep, () => {});
    return rare.found;
  }

  /**
   * @param {string} key
   * @param {string} earlier
   * @param {string} typed
   * @returns {Completion[]}
   */
  candidates(key, earlier, typed) {
    /** @param {string} text */
    const keyWord = (text) => ({
      kind: "key",
      text,
      insert: quoted(text) + (text === "duration" ? ">" : "="),
    });
    if (key === "duration") return DURATIONS.map((text) => completionOf("value", text));
    if (key && !(key in LEVEL_TITLES)) {
      const selector = earlier || `${quoted(key)}~*`;
      return this.ask(
        "breakdown",
        { selector, key, sort: "calls", limit: 500 },
        ({ name, value }) =>
          value === null ? [] : [completionOf("value", typeof value === "string" ? value : name)],
      );
    }
    const common = this.ask("top", { sort: "total", limit: MOST_FLAT_ROWS }, nameCompletions);
    const rare = typed && this.cut.has(common) ? this.rareNames(key || "function", typed) : [];
    const names = [...common, ...rare];
    if (key) return names.filter(({ kind }) => kind === key);
    const keys = this.ask(
      "breakdown",
      { selector: earlier || "function~*", limit: 500 },
      ({ name }) => [keyWord(keySelector(name))],
    );
    const fixed = CALL_KEYS.map(keyWord);
    return earlier ? [...keys, ...fixed, ...names] : [...names, ...keys, ...fixed];
  }

  /** Lists the words that start with what was typed, and then those that hold it. */
  complete() {
    const { input } = this;
    const { earlier, key, typed } = lastClause(input.value.slice(0, input.selectionStart ?? 0));
    const inherited = !key && typed.startsWith("^");
    const wanted = typed.slice(+inherited).toLowerCase();
    const all = this.candidates(key, inherited ? "" : earlier, typed)
      .filter(({ kind, text }) => !inherited || (kind === "key" && !CALL_KEYS.includes(text)))
      .map((each) => (inherited ? { ...each, insert: `^${each.insert}` } : each));
    const ranked = [
      ...all.filter(({ text }) => text.toLowerCase() === wanted),
      ...all.filter(({ text }) => text.toLowerCase().startsWith(wanted)),
      ...all.filter(({ text }) => text.toLowerCase().includes(wanted)),
    ];
    const distinct = new Map(ranked.map((each) => [each.insert, each]));
    const shown = [...distinct.values()].slice(0, MOST_COMPLETIONS);
    this.offer(
      shown,
      shown.findIndex(({ insert }) => insert === this.shown[this.cursor]?.insert),
    );
  }

  /**
   * @param {Completion[]} shown
   * @param {number} cursor
   */
  offer(shown, cursor) {
    Object.assign(this, { shown, cursor });
    const items = shown.map((completion, index) => {
      const { text, kind } = completion;
      const label = element(
        "span",
        "label",
        fitName(nameText(text), ({ length }) => length <= 70),
      );
      const item = element("li", "", label, element("span", "place", kind));
      onClick(item, () => this.accept(completion, true));
      return Object.assign(item, {
        id: `completion-${index}`,
        role: "option",
        ariaSelected: String(index === cursor),
      });
    });
    this.list.replaceChildren(...items);
    this.list.hidden = !items.length;
    this.input.ariaExpanded = String(!this.list.hidden);
    this.input.setAttribute("aria-activedescendant", items[cursor]?.id ?? "");
  }
}
