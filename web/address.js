/* The state, which lives in the address, so that Back, Forward, a reload and a link all restore it. */
"use strict";
/* exported Address, BLANK_STATE */

/** @type {State} */
const BLANK_STATE = {
  selector: "",
  under: [],
  exclude: [],
  hide: [],
  run: "",
  thread: "",
  metric: "",
  sum: "",
  from: "",
  to: "",
  by: "function",
  view: "flame",
  zoom: [],
  span: "",
  base: "",
  old: "",
  new: "",
  pick: "",
  qualifier: "",
  tab: "callers",
  key: "",
  call: "",
  search: "",
  sort: "",
  large: "",
  theme: "",
};

class Address {
  /**
   * @param {State} defaults what an empty address means
   * @param {Partial<Record<keyof State, string[]>>} choices other values of these are passed over
   * @param {() => void} onChange
   */
  constructor(defaults, choices, onChange) {
    this.defaults = defaults;
    this.choices = choices;
    this.onChange = onChange;
    this.state = this.read();
    this.timer = 0;
    addEventListener("popstate", () => {
      clearTimeout(this.timer);
      this.timer = 0;
      this.state = this.read();
      onChange();
    });
  }

  read() {
    const given = new URLSearchParams(location.hash.slice(1));
    const entries = Object.entries(this.defaults).map(([name, usual]) => {
      const value = given.get(name);
      const choices = this.choices[/** @type {keyof State} */ (name)];
      if (Array.isArray(usual)) return [name, given.getAll(name)];
      return [name, value === null || choices?.includes(value) === false ? usual : value];
    });
    return /** @type {State} */ (Object.fromEntries(entries));
  }

  /** @param {State} state */
  spell(state) {
    const given = new URLSearchParams();
    for (const [name, value] of Object.entries(state))
      if (value !== this.defaults[/** @type {keyof State} */ (name)])
        for (const each of [value].flat()) given.append(name, each);
    return `#${given}`;
  }

  /** Writes the changes that replace the current entry. Browsers refuse to do so many times a second. */
  settle() {
    clearTimeout(this.timer);
    if (this.timer) history.replaceState(null, "", this.spell(this.state));
    this.timer = 0;
  }

  /** @type {Go} */
  go = (change, replacesEntry) => {
    const next = { ...this.state, ...change };
    if (this.spell(next) === this.spell(this.state)) return;
    if (replacesEntry) this.timer ||= setTimeout(() => this.settle(), 150);
    else {
      this.settle();
      history.pushState(null, "", this.spell(next));
    }
    this.state = next;
    this.onChange();
  };
}
