/* The explorer, used in a browser as a person would use it, and checked against the command. */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { renameSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { after, test } from "node:test";
import {
  choose,
  figures,
  names,
  openPage,
  paths,
  pick,
  rows,
  settle,
  spot,
  text,
  wholeTree,
} from "./page.mjs";
import * as support from "./support.mjs";

const { answer, call, database, profdb } = support;
const browser = await support.launch();
after(() => browser.close());
const example = database("example.pdb", support.EXAMPLE);
const service = "service.pdb";
profdb("import", service, resolve("examples/service.json.gz"));

async function explore(t, file, state = {}, options = {}) {
  const server = spawn(support.PROFDB, ["serve", file, "--no-open"], { cwd: support.folder });
  const [address] = await once(server.stdout, "data");
  const opening = openPage(
    t,
    browser,
    `${String(address).trim()}#${new URLSearchParams(state)}`,
    options,
  );
  await opening.catch(() => {});
  t.after(() => server.kill());
  return opening;
}

/** Runs the command that a panel shows, in a shell, as someone who copied it would. */
async function rerun(page, panel) {
  await settle(page);
  const title = await page.locator(`${panel} > .foot .command`).first().getAttribute("title");
  const command = title.replace(/\nClick to copy$/, "").replace(/^profdb \w+/, "$& --format json");
  return JSON.parse(support.run("sh", ["-c", `PATH='${dirname(support.PROFDB)}'; ${command}`]));
}

/** Checks the flat table against `profdb top`, and against the command that it shows. */
async function assertFlat(page, ...args) {
  const shown = paths(await figures(page, "#flat"));
  assert.deepEqual(shown, paths(answer("top", ...args).rows));
  assert.deepEqual(shown, paths((await rerun(page, "#profile-table")).rows));
}

async function select(page, selector) {
  await page.locator("#selector").fill(selector);
  await page.keyboard.press("Enter");
  await settle(page);
}

async function drag(page, target, from, to, y = 0.5) {
  const box = await page.locator(target).boundingBox();
  await page.mouse.move(box.x + box.width * from, box.y + box.height * y);
  await page.mouse.down();
  await page.mouse.move(box.x + box.width * to, box.y + box.height * y, { steps: 3 });
  await page.mouse.up();
  await settle(page);
}

const stateOf = (page) =>
  page.evaluate(() => Object.fromEntries(new URLSearchParams(location.hash.slice(1))));

const errors = async (page) => {
  await settle(page);
  return page.locator(".error:visible").allTextContents();
};

/** The reports that the page asks for from now on, apart from its watch on the runs. */
function questionsOf(page) {
  const asked = [];
  page.on("request", (request) => asked.push(/api\/(\w+)/.exec(request.url())?.[1]));
  return () => asked.splice(0).filter((report) => report && report !== "runs");
}

/** A thread's name and its one call. */
const thread = (tid, name, callee, dur) => [
  { ph: "M", pid: 1, tid, name: "thread_name", args: { name } },
  { ...call(callee, "", 0, dur), tid },
];

test("tables are the command's, for a selection at every level", async (t) => {
  const history = database("history.pdb", support.randomHistory(7).slice(0, 60));
  const page = await explore(
    t,
    history,
    { selector: "n>0", hide: "f3" },
    { viewport: { width: 1400, height: 4000 } },
  );
  for (const level of ["function", "file", "library"]) {
    await choose(page, "#levels", level);
    const options = ["--hide", "f3", "--by", level];
    await assertFlat(page, history, "n>0", ...options);
    const [, { name }] = answer("top", history, "n>0", ...options).rows;
    await pick(page, name);
    for (const [tab, command] of Object.entries({ subtree: "tree", callers: "callers" })) {
      await choose(page, "#tabs", tab);
      const expected = answer(command, history, `${level}=${name}`, "--under", "n>0", ...options);
      assert.deepEqual(await wholeTree(page), paths(expected.rows), `${command} ${name}`);
    }
  }
});

test("the selector completes names, keys and values, and marks an error", async (t) => {
  const page = await explore(t, service);
  const complete = async (typed, offered) => {
    await page.keyboard.type(typed);
    await page.locator("#completions li:first-child").getByText(offered, { exact: true }).waitFor();
    await page.keyboard.press("Tab");
  };
  await page.keyboard.press("q");
  await complete("han", "handle");
  await complete(" and form", "format");
  await complete("x", "xml");
  await page.keyboard.press("Enter");
  assert.equal(await page.locator("#selector").inputValue(), "handle and format=xml");
  await assertFlat(page, service, "handle and format=xml");
  await select(page, 'lang="é" and colour=red');
  assert.equal(await text(page, "#selector-error mark"), "colour=red");
  assert.match(await text(page, "#selector-error"), /no call has the attribute 'colour'/);
  await select(page, "nothing");
  assert.equal((await errors(page)).length, 1);
  await page.locator("#selector").fill("han");
  await page.locator("#completions li").first().waitFor();
  await page.keyboard.press("Shift+Tab");
  assert.equal(await page.locator("#selector").inputValue(), "han");
});

test("frames and rows are focused, hidden and excluded, and Back undoes that", async (t) => {
  const page = await explore(t, example);
  await pick(page, "a");
  await page.getByRole("button", { name: "Focus" }).click();
  await assertFlat(page, example, "a");
  await page.mouse.click(...(await spot(page, 2, 0.1)), { button: "right" });
  await page.getByRole("button", { name: /^Hide:/ }).click();
  await assertFlat(page, example, "a", "--hide", "f");
  await page.locator("#flat table").focus();
  await page.mouse.move(0, 0);
  for (const key of ["End", "x"]) await page.keyboard.press(key);
  await assertFlat(page, example, "a", "--hide", "f", "--exclude", "h");
  await page.reload();
  await page.locator(".chip", { hasText: "hide" }).click();
  await assertFlat(page, example, "a", "--exclude", "h");
  await page.evaluate(() => history.go(-3));
  await page.locator(".chip").waitFor({ state: "detached" });
  await assertFlat(page, example, "a");
});

test("a zoom and an others row show what was cut", async (t) => {
  const page = await explore(
    t,
    database("fine.pdb", "m;big 999000\nm;s;a 900\nm;s;b 60\nm;s;c 40\n"),
    { pick: "m", tab: "subtree" },
  );
  assert.deepEqual(await wholeTree(page).then((lines) => lines.map((line) => line.split(" ")[0])), [
    "m",
    "m>big",
    "m>s",
    "m>s>a",
    "m>s>b",
    "m>s>c",
  ]);
  await page.locator("#flame").focus();
  for (const key of ["ArrowDown", "ArrowDown", "ArrowRight", "Enter"])
    await page.keyboard.press(key);
  await settle(page);
  await page.mouse.move(...(await spot(page, 3, 0.98)));
  assert.match(await text(page, "#status"), /^c.*total 40 /);
  await page.locator("#search").fill("B");
  assert.equal(await text(page, "#matched"), "Matches: 999,060, 99.9% of the whole profile");
});

test("the timeline sets the window, and leads to single calls and back", async (t) => {
  const page = await explore(t, example, { view: "timeline" });
  await drag(page, "#timeline canvas", 0.4, 0.62);
  const { from, to } = await stateOf(page);
  assert.ok(Math.abs(from - 40000) < 500 && Math.abs(to - 62000) < 500, `${from} to ${to}`);
  await assertFlat(page, example, "--from", `${from}ns`, "--to", `${to}ns`);
  await page.locator(".chip").click();
  const { x, y, width } = await page.locator("#timeline canvas").boundingBox();
  await page.mouse.click(x + width * 0.62, y + 38 + 3 * 19 + 9);
  assert.match(await text(page, "#status"), /^fn=1at 60 µs · for 30\.0 µs/);
  assert.deepEqual(await page.locator("#call-stack .label").allTextContents(), ["f", "a", "main"]);
  assert.deepEqual(
    (await rerun(page, "#slowest")).rows.map(({ total }) => total),
    [40000, 30000, 20000],
  );
  await page.locator("#call-rows tr[id]").last().click();
  await settle(page);
  await page.getByRole("button", { name: "Show on the timeline" }).click();
  assert.match(await text(page, "#status"), /at 25 µs · for 20\.0 µs/);
  await page.locator("#timeline").focus();
  await page.keyboard.press("w");
  await page.waitForFunction(() => location.hash.includes("span=24995-45005"));
});

test("a cause, a value and the slow tail each narrow the selection", async (t) => {
  const page = await explore(t, service, {
    selector: "handle",
    tab: "parameters",
    large: "details",
  });
  const selector = () => page.locator("#selector").inputValue();
  const causes = answer("explain", service, "handle").rows.map((row) => row.selector);
  assert.deepEqual(await page.locator("#cause-rows .link").allTextContents(), causes);
  await page.locator("#cause-rows .link").last().click();
  assert.equal(await selector(), `handle and ${causes.at(-1)}`);

  await select(page, "handle");
  await choose(page, "#keys", "lang");
  const values = answer("breakdown", service, "handle", "lang").rows;
  assert.deepEqual(
    await names(page, "#values"),
    values.map(({ name }) => name),
  );
  await page.locator("#values").getByRole("button", { name: "de", exact: true }).click();
  assert.equal(await selector(), "handle and lang=de");
  await settle(page);
  assert.equal(await page.evaluate(() => document.activeElement.id), "parameters");

  await select(page, "handle");
  const { width } = await page.locator("#histogram").boundingBox();
  await drag(page, "#histogram .columns", 0.3, 1 - 1 / width);
  assert.match(await selector(), /^handle and duration>=[\d.]+[um]s$/);
  await select(page, "handle");
  await choose(page, "#keys", "rows");
  await page.locator("#growth").scrollIntoViewIfNeeded();
  await page.locator("#curve .mark").first().waitFor();
  await settle(page);
  assert.equal(
    (await page.locator("#curve polyline").getAttribute("points")).split(" ").length,
    12,
  );
  await page.locator("#curve .mark").first().click();
  assert.equal(await selector(), "handle and rows>=20 and rows<30");
});

test("threads, metrics and sums are the command's", async (t) => {
  const calls = [
    call("a", "", 0, 9, { size: 5, share: 0.25 }),
    { ...call("b", "", 0, 4, { size: 7 }), tid: 2 },
  ];
  const threads = database(
    "threads.pdb",
    calls.map((each) => ({ ...each, tts: 0, tdur: 2 })),
  );
  const page = await explore(t, threads);
  await page.locator("#metric").selectOption("cpu");
  await assertFlat(page, threads, "--metric", "cpu");
  await page.locator("#sum").fill("size");
  await page.keyboard.press("Enter");
  await assertFlat(page, threads, "--sum", "size");
  await page.locator("#thread").selectOption("1");
  await page.locator("#sum").fill("share");
  await page.keyboard.press("Enter");
  assert.deepEqual(await rows(page, "#flat"), ["a 1/0.25/0.25"]);
});

test("a new import is offered, and can be compared and followed over runs", async (t) => {
  const runs = database("runs.pdb", [
    call("main", "", 0, 100),
    call("grew", "", 0, 40),
    call("went", "", 50, 50),
  ]);
  const page = await explore(t, runs);
  database(runs, [call("main", "", 0, 120), call("grew", "", 0, 90)]);
  await page.getByRole("button", { name: "Run 2 is new" }).click();
  await assertFlat(page, runs, "--run", "2");
  await choose(page, "#views", "history");
  assert.deepEqual(
    (await rows(page, "#history")).map((row) => row.split("/").slice(-2).join()),
    ["120 µs,+20.0%", "100 µs,"],
  );
  await page.getByRole("button", { name: "+20.0%" }).click();
  assert.deepEqual(await names(page, "#flat"), ["grew", "main", "went"]);
  assert.equal((await rerun(page, "#picture")).old_total, 100000);
  await pick(page, "went");
  assert.deepEqual(await rows(page, "#branches"), [
    "went 1/50.0 µs/50.0 µs",
    "main 1/50.0 µs/50.0 µs",
  ]);
});

test("two selections are compared", async (t) => {
  const page = await explore(t, example, { selector: "f", view: "changes" });
  assert.match(await text(page, "#prompt"), /Choose a run/);
  await page.locator("#new").fill("n=2");
  await page.keyboard.press("Enter");
  const [first] = answer("diff", example, "f", "--new", "n=2").rows;
  assert.deepEqual([first.name, first.old_total, first.total], ["f", 25000, 40000]);
  assert.equal((await rows(page, "#flat"))[0], "f 25.0 µs/40.0 µs/+60.0%/+15.0 µs");
});

test("names stay text, and each can be picked, focused and narrowed", async (t) => {
  const awkward = database("<b>awkward.pdb", support.AWKWARD);
  const page = await explore(t, awkward, { tab: "parameters" });
  for (const name of support.AWKWARD_NAMES) {
    const shown = name.replace("\n", "\\n");
    await pick(page, shown);
    await page.locator("#values .link").click();
    assert.equal((await names(page, "#flat"))[0], shown.split(" ")[0]);
    assert.equal((await rerun(page, "#values")).rows[0].name, name);
    assert.equal(await page.locator("b, i").count(), 0);
  }
});

test("functions of one name are told apart", async (t) => {
  const callees = Object.entries({ "a.py:3": "x", "a.py:9": "y", "b.py:3": "z" });
  const calls = callees.flatMap(([place, callee], i) => [
    call(`run (${place})`, "", 10 * i, 5),
    call(callee, "", 10 * i + 1, 2),
  ]);
  const page = await explore(t, database("namesakes.pdb", calls), { tab: "subtree" });
  for (const [place, callee] of callees) {
    await pick(page, place);
    assert.deepEqual(await names(page, "#branches"), ["run", callee]);
  }
});

test("a question that waits shows progress, and is dropped for the next", async (t) => {
  const page = await explore(t, example);
  const waiting = async () => Object.keys(await (await fetch("progress")).json());
  const locker = spawn("sqlite3", [example], { cwd: support.folder });
  t.after(() => locker.kill());
  locker.stdin.write("BEGIN EXCLUSIVE; SELECT 1;\n");
  await once(locker.stdout, "data");
  await page.locator("#tabs [value=subtree]").check();
  await page.locator("#tree progress").waitFor();
  const before = await page.evaluate(waiting);
  await page.locator("#tabs [value=callers]").check();
  for (let now = before, tries = 0; before.every((number) => now.includes(number)); tries++) {
    assert.ok(tries < 500, "the question was not cancelled");
    await page.waitForTimeout(20);
    now = await page.evaluate(waiting);
  }
  locker.stdin.end();
  assert.equal((await rows(page, "#branches"))[0], "f 3/32.0 µs/70.0 µs");
});

test("a huge number has a curve", async (t) => {
  const calls = [1, 2, 3].map((i) => call("f", "", 10 * i, i, { stamp: 17e17 }));
  const state = { tab: "parameters", large: "details" };
  const page = await explore(t, database("huge.pdb", calls), state);
  assert.equal(await page.locator("#curve .mark").count(), 1);
  const ticks = await page.evaluate("axisOf([17e17, 17e17], false, [0, 1]).ticks");
  assert.deepEqual(ticks, [17e17]);
});

test("a caller above the selection is shown whole, and Focus moves to it", async (t) => {
  const page = await explore(t, example, { selector: "function=g" });
  await page.locator("#branches").getByText("a", { exact: true }).click();
  assert.deepEqual(await names(page, "#branches"), ["a", "main"]);
  assert.ok(await page.locator("#outside").isVisible());
  await page.getByRole("button", { name: "Focus" }).click();
  await assertFlat(page, example, "a");
  assert.equal((await stateOf(page)).under, undefined);
  assert.ok(await page.locator("#outside").isHidden());

  await choose(page, "#views", "timeline");
  const { x, y, width } = await page.locator("#timeline canvas").boundingBox();
  await page.mouse.click(x + width * 0.02, y + 38 + 19 + 9);
  assert.deepEqual(await names(page, "#call-rows"), ["100"]);
});

test("History measures the chosen run's own metric", async (t) => {
  const mixed = database("mixed.pdb", "main;f 5\n", "main;f 7\n", support.EXAMPLE);
  const page = await explore(t, mixed, { run: "2", view: "history" });
  assert.deepEqual(await names(page, "#history"), ["2:", "1:"]);
  assert.equal((await rerun(page, "#picture")).metric, answer("top", mixed, "--run", "2").metric);
});

test("a recording is compared by wall with a run that lacks net", async (t) => {
  const mixed = database("recorded.pdb", [call("step", "", 0, 9)]);
  profdb("import", mixed, resolve("tests/data/format/version2.trace.gz"));
  const page = await explore(t, mixed);
  await choose(page, "#views", "changes");
  assert.deepEqual(await errors(page), []);
  assert.equal((await rerun(page, "#picture")).metric, "wall");
});

test("a thread is followed over runs by its name, or else set aside", async (t) => {
  const run = (tid, dur) => [
    ...thread(tid, "io", "read", dur),
    ...thread(tid + 1, "worker", "work", 100),
    ...thread(tid + 2, "worker", "work", 100),
  ];
  const file = database("tids.pdb", run(10, 4), run(20, 8));
  const page = await explore(t, file, { thread: "20", view: "history" });
  const totals = async () => (await rows(page, "#history")).map((row) => row.split("/").at(-2));
  assert.deepEqual(await totals(), ["8.00 µs", "4.00 µs"]);
  await choose(page, "#views", "changes");
  assert.deepEqual(await rows(page, "#flat"), ["read 4.00 µs/8.00 µs/+100.0%/+4.00 µs"]);
  await page.locator("#thread").selectOption("21");
  assert.deepEqual(await names(page, "#flat"), ["read", "work"]);
  assert.match(await text(page, "#picture > .foot"), /All threads count here/);
  await choose(page, "#views", "history");
  assert.deepEqual(await totals(), ["208 µs", "204 µs"]);
});

test("search and completion find a function that the flat table cut", async (t) => {
  const stacks = Array.from({ length: 20010 }, (_, i) => `main;f${i} 9\n`).join("");
  const page = await explore(t, database("wide.pdb", `${stacks}main;Needle;tip 2\n`), {
    pick: "f1",
  });
  await page.locator("#search").fill("needle");
  await page.keyboard.press("Enter");
  assert.deepEqual(await rows(page, "#flat"), ["Needle –/0/2"]);
  assert.equal(await text(page, "#picked"), "Needle");
  await page.locator("#search").fill("haystack");
  assert.equal(await text(page, "#matched"), "No name matches");
  await page.locator("#selector").fill("need");
  await page.locator("#completions").getByText("Needle").waitFor();
});

test("the page follows a deleted run and a replaced file", async (t) => {
  const file = database("live.pdb", "first 1\n", "second 2\n", "third 3\n");
  const page = await explore(t, file, { run: "2" });
  profdb("delete", file, "2");
  await page.locator("#flat").getByText("third").waitFor();
  assert.equal(await text(page, "#run-notice"), "Run 2 has gone.");
  database("other.pdb", "a 1\n", "b 2\n", "replaced 4\n");
  renameSync(join(support.folder, "other.pdb"), join(support.folder, file));
  await page.locator("#flat").getByText("replaced").waitFor();
  assert.deepEqual(await errors(page), []);
});

test("a change of run keeps only the choices that the new run has", async (t) => {
  const timed = support.EXAMPLE.map((each) => ({ ...each, tts: each.ts, tdur: each.dur }));
  const file = database("kinds.pdb", "main;other 5\n", timed, timed);
  const kept = { sum: "n", from: "10000", to: "90000", pick: "f" };
  const page = await explore(t, file, { ...kept, span: "5-50000" });
  const change = async (run) => {
    await page.locator("#run").selectOption(run);
    assert.deepEqual(await errors(page), []);
    return stateOf(page);
  };
  assert.deepEqual(await change("2"), { ...kept, run: "2" });
  assert.deepEqual(await change("1"), { run: "1" });
  await change("2");
  await page.locator("#metric").selectOption("cpu");
  assert.deepEqual(await change("1"), { run: "1" });
});

test("a condition alone compares the picked function's calls", async (t) => {
  const page = await explore(t, service, { view: "changes", pick: "handle" });
  assert.deepEqual(await errors(page), []);
  assert.match(await text(page, "#prompt"), /the calls of handle/);
  await page.locator("#new").fill("duration>p99");
  await page.keyboard.press("Enter");
  const { total } = answer("diff", service, "handle", "--new", "duration>p99");
  assert.equal((await rerun(page, "#picture")).total, total);
});

test("a function that has gone is searched for, focused and found in the old run", async (t) => {
  const main = call("main", "", 0, 100);
  const file = database("gone.pdb", [main, call("went", "", 50, 50)], [main]);
  const state = { view: "changes", base: "1", pick: "went", search: "went", tab: "calls" };
  const page = await explore(t, file, state);
  assert.equal(await text(page, "#matched"), "Matches: 50.0 µs → 0 ns (gone)");
  await page.getByRole("button", { name: "Focus" }).click();
  assert.deepEqual(await errors(page), []);
  await page.getByRole("button", { name: "Show on the timeline" }).click();
  assert.match(await text(page, "#status"), /^went.*for 50\.0 µs/);
  assert.equal((await stateOf(page)).run, "1");
});

test("on a laptop, figures are whole and names keep their ends", async (t) => {
  const name = "shop::pricing::Catalogue<std::string>::price_of_the_order(int, char const*)";
  const path = (i) => `/usr/include/${"very/deep/".repeat(40)}header${i}.h`;
  const calls = Array.from({ length: 200 }, (_, i) => [
    call(name, "", 1000 * i, i % 2 ? 900 : 10, { path: path(i % 2) }),
    call("shop::pricing::detail::look_up_rate", "", 1000 * i + 1, i % 2 ? 890 : 2),
  ]).flat();
  const file = database("laptop.pdb", [call("main", "", 0, 900)], calls);
  const viewport = { width: 1366, height: 768 };
  const page = await explore(t, file, { view: "history", pick: name }, { viewport });
  const clipped = (selector) =>
    page.$$eval(selector, (all) =>
      all
        .filter((e) => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight + 1)
        .map((e) => e.textContent),
    );
  assert.equal(await text(page, "#picked"), name);
  await choose(page, "#tabs", "parameters");
  assert.match(await text(page, "#cause-rows td.callee >> nth=0"), /look_up_rate$/);
  assert.match(await text(page, "#values .value >> nth=0"), /header1\.h$/);
  assert.deepEqual(await clipped("#history .link, #picked, .value, td.callee span"), []);
  await choose(page, "#tabs", "calls");
  assert.match(await text(page, "#call-rows td.name >> nth=0"), /^path=.*header1\.h$/);
  assert.deepEqual(await clipped("#call-rows td"), []);
});

test("durations are on the report's logarithmic scale", async (t) => {
  const calls = [20, 25, 40, 90, 600].map((dur, i) => call("f", "", 1000 * i, dur));
  const page = await explore(t, database("spread.pdb", calls), { tab: "parameters" });
  const titles = await page.$$eval("#histogram .bin", (bars) => bars.map((bar) => bar.title));
  assert.equal(titles.length, 9);
  assert.equal(titles[0], "20 µs to 30 µs: 2 (40.0%)");
  assert.equal(titles.at(-1), "500 µs to 700 µs: 1 (20.0%)");
});

test("what has no file is counted in a search", async (t) => {
  const state = { by: "file", search: "(unknown)" };
  const page = await explore(t, database("nowhere.pdb", "a (a.c:1) 3\nb 1\n"), state);
  assert.equal(await text(page, "#matched"), "Matches: 1, 25.0% of the whole profile");
});

test("nothing is asked that the page has, or that is out of view", async (t) => {
  const viewport = { width: 1366, height: 768 };
  const page = await explore(t, service, { pick: "handle" }, { viewport });
  const asked = questionsOf(page);
  await page.mouse.click(...(await spot(page, 2, 0.1)));
  await settle(page);
  assert.ok(await page.locator("#reset").isVisible());
  assert.ok(!asked().includes("tree"));

  await pick(page, "handle");
  await choose(page, "#tabs", "parameters");
  await choose(page, "#keys", "rows");
  assert.ok(!asked().includes("growth"));
  await page.locator("#growth").scrollIntoViewIfNeeded();
  await page.locator("#curve .mark").first().waitFor();
  await settle(page);
  assert.deepEqual(asked(), ["growth"]);

  await choose(page, "#tabs", "calls");
  const count = () => page.locator("#call-rows table").getAttribute("aria-rowcount");
  assert.equal(await count(), "31");
  await page.locator("#call-rows table").press("End");
  await settle(page);
  assert.equal(await count(), "201");
});
