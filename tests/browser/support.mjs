/* What the browser and consumer tests share: the command, a scratch folder and a browser. */
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { chromium, firefox } from "playwright-core";

export const folder = mkdtempSync(join(tmpdir(), "profdb-browser-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

export function run(program, args, input) {
  const options = { cwd: folder, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28, input };
  return execFileSync(program, args, options);
}

export const PROFDB = resolve(process.env.PROFDB ?? "build/profdb");
export const profdb = (...args) => run(PROFDB, args);
export const answer = (...args) => JSON.parse(profdb(...args, "--format", "json"));

/** Imports each input, a text or an array of trace events, as a run of a new database. */
export function database(name, ...inputs) {
  for (const input of inputs) {
    writeFileSync(join(folder, "input"), typeof input === "string" ? input : JSON.stringify(input));
    profdb("import", name, "input");
  }
  return name;
}

export function call(name, cat, ts, dur, args) {
  return { ph: "X", pid: 1, tid: 1, name, cat, ts, dur, args };
}

/** The worked example of docs/reports.md, in microseconds. */
export const EXAMPLE = [
  call("main", "app", 0, 100),
  call("f", "app", 10, 40, { n: 2 }),
  call("g", "libg", 12, 8),
  call("h", "libg", 14, 4),
  call("f", "app", 25, 20, { n: 1 }),
  call("g", "libg", 30, 10),
  call("a", "app", 55, 40),
  call("f", "app", 60, 30, { n: 1 }),
  call("g", "libg", 65, 20),
  call("h", "libg", 70, 10),
];

export const AWKWARD_NAMES = [
  "</script><b>bold</b><!--",
  "a;b",
  "=1+1",
  'say "hi", it\'s \\N &amp;',
  "two\nlines",
];
export const AWKWARD = AWKWARD_NAMES.map((name, i) =>
  call(name, "<i>lib</i>", i * 10, 100 - 20 * i, { [name]: name }),
);

/** A seeded history in which a few functions, in several files and libraries, call each other. */
export function randomHistory(seed) {
  const random = (below) => (seed = (seed * 48271) % 0x7fffffff) % below;
  const events = [];
  let clock = 0;
  const enter = (depth) => {
    const id = random(7);
    const event = call(`f${id} (src${id % 4}.c:${id + 1})`, `lib${id % 3}`, clock++, 0, {
      n: random(3),
    });
    events.push(event);
    for (let children = depth < 6 ? random(4) : 0; children--;) enter(depth + 1);
    clock += 1 + random(50);
    event.dur = clock++ - event.ts;
  };
  while (events.length < 400) enter(0);
  return events;
}

function findProgram(variable, ...names) {
  const folders = process.env.PATH.split(delimiter);
  const candidates = names.flatMap((name) => folders.map((path) => join(path, name)));
  const found = process.env[variable] ?? candidates.find(existsSync);
  if (!found) throw new Error(`${names[0]} is not on PATH; install it, or set ${variable}`);
  return found;
}

/** Chromium, unless PROFDB_BROWSER is "firefox". That channel drives an unpatched Firefox. */
export function launch() {
  if (process.env.PROFDB_BROWSER === "firefox")
    return firefox.launch({
      channel: "moz-firefox",
      executablePath: findProgram("FIREFOX", "firefox-esr", "firefox"),
    });
  const executablePath = findProgram("CHROMIUM", "chromium");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
