/* Times the explorer in Chromium, on the benchmark's history, and prints rows of a table.
 *
 *     PROFDB=build/profdb node bench/explorer.mjs DB
 *
 * A step is timed in the page, from its input event to the first paint after every panel has its
 * answer. No step is repeated with the same input, since the page keeps its answers.
 */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { pick, settle, spot } from "../tests/browser/page.mjs";
import { launch, PROFDB } from "../tests/browser/support.mjs";

const TRIES = 7;
const RARE = [
  "sqlite3Select",
  "sqlite3Insert",
  "sqlite3Update",
  "run_statement",
  "sqlite3WhereBegin",
  "sqlite3Prepare",
  "sqlite3EndTable",
];
const COMMON = [
  "sqlite3Malloc",
  "dbMallocRawFinish",
  "sqlite3DbMallocRawNN",
  "sqlite3_free",
  "sqlite3DbFreeNN",
  "sqlite3GetToken",
  "sqlite3Parser",
];

function watchPanels() {
  for (const type of ["click", "keydown"])
    addEventListener(type, (event) => (window.began = event.timeStamp), true);
  new MutationObserver(() =>
    requestAnimationFrame(() => setTimeout(() => (window.painted = performance.now()))),
  ).observe(document, { subtree: true, attributeFilter: ["aria-busy"] });
}

function report(name, times) {
  const sorted = times.map(Math.round).sort((a, b) => a - b);
  console.log(`| ${name} | ${sorted[sorted.length >> 1]} ms | ${sorted.at(-1)} ms |`);
}

async function elapsed(page) {
  await settle(page);
  await page.waitForTimeout(50);
  const error = await page.locator(".error:visible").allTextContents();
  if (error.length) throw new Error(error[0]);
  return page.evaluate(() => window.painted - (window.began ?? 0));
}

async function serve() {
  const server = spawn(PROFDB, ["serve", process.argv[2], "--no-open"]);
  const [address] = await once(server.stdout, "data");
  return { server, address: String(address).trim() };
}

const browser = await launch();

async function open(address) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  await page.addInitScript(watchPanels);
  await page.goto(address);
  await settle(page);
  return page;
}

const firsts = [];
for (let i = 0; i < TRIES; i++) {
  const { server, address } = await serve();
  const page = await open(address);
  firsts.push(await elapsed(page));
  await page.close();
  server.kill();
}
report("The first picture, with both tables, from a new server", firsts);

const { server, address } = await serve();

/** `prepare` is not timed. */
async function measure(name, state, step, prepare) {
  const page = await open(`${address}#${state}`);
  const times = [];
  for (let i = 0; i < TRIES; i++) {
    await prepare?.(page, i);
    await settle(page);
    await step(page, i);
    times.push(await elapsed(page));
  }
  report(name, times);
  await page.close();
}

const search = (names) => (page, i) => page.locator("#search").fill(names[i]);
const choose = (names) => (page, i) => pick(page, names[i]);
const press = (key) => (page) => page.locator("#timeline").press(key);
const clickFrame = async (page, i) =>
  page.mouse.click(...(await spot(page, 5 + (i >> 1), i % 2 ? 0.7 : 0.02)));
const reset = (page) => page.locator("#flame").press("Escape");

await measure("Click a frame", "", clickFrame, reset);
await measure("Click a frame, where `arg2=join`", "selector=arg2%3Djoin", clickFrame, reset);
await measure("Click a row, for its callers", "", choose(COMMON), search(COMMON));
await measure("Click a row, for its slowest calls", "tab=calls", choose(COMMON), search(COMMON));
await measure(
  "Click a row of under 50,000 calls, for its parameters",
  "tab=parameters",
  choose(RARE),
  search(RARE),
);
await measure(
  "Click a row of about a million calls, for its parameters",
  "tab=parameters",
  choose(COMMON),
  search(COMMON),
);
await measure("Zoom the timeline, from the whole run", "view=timeline", press("w"));
await measure("Pan 30 ms of the timeline", "view=timeline&span=1000000000-1030000000", press("d"));
await measure(
  "Set a window",
  "view=timeline",
  (page) => page.locator("#set-window").click(),
  press("w"),
);
server.kill();
await browser.close();
