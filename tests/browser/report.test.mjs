/* The HTML report, used in a browser as a person would use it. */
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  choose,
  colourAt,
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
const file = join(support.folder, "report.html");

/** Opens a report. The test fails if the page asks for anything else. */
async function openReport(t, args, options) {
  profdb("report", ...args, "-o", file);
  return openPage(t, browser, pathToFileURL(file).href, options);
}

test("the flat table sorts, and switches level", async (t) => {
  const page = await openReport(t, [example]);
  assert.deepEqual(await rows(page, "#flat"), [
    "main 1/20.0 µs/100 µs",
    "f 3/32.0 µs/70.0 µs",
    "a 1/10.0 µs/40.0 µs",
    "g 3/24.0 µs/38.0 µs",
    "h 2/14.0 µs/14.0 µs",
  ]);
  await page.locator("#flat").getByRole("button", { name: "Self" }).click();
  assert.deepEqual(await names(page, "#flat"), ["f", "g", "main", "h", "a"]);
  await page.locator("#flat").getByRole("button", { name: "Self" }).click();
  assert.deepEqual(await names(page, "#flat"), ["a", "h", "main", "g", "f"]);
  await choose(page, "#levels", "library");
  assert.deepEqual(await rows(page, "#flat"), ["libg 3/38.0 µs/38.0 µs", "app 1/62.0 µs/100 µs"]);
});

test("a click in the flame graph zooms, and shows the function's details", async (t) => {
  const page = await openReport(t, [example]);
  await page.mouse.click(...(await spot(page, 2, 0.1)));
  const first = await text(page, "#picked");
  await page.getByRole("button", { name: "Reset zoom" }).click();
  await page.mouse.click(...(await spot(page, 2, first === "a" ? 0.1 : 0.5)));
  assert.equal(await text(page, "#picked"), "a");
  await page.mouse.move(...(await spot(page, 3, 0.7)));
  assert.match(await text(page, "#status"), /^f.*total 30\.0 µs \(30\.0%\) · self 10\.0 µs/);

  await pick(page, "f");
  await choose(page, "#tabs", "parameters");
  assert.deepEqual(await rows(page, "#values"), [
    "1 2/20.0 µs/50.0 µs/20.0 µs/25.0 µs/20.0 µs/30.0 µs/30.0 µs/30.0 µs",
    "2 1/12.0 µs/40.0 µs/40.0 µs/40.0 µs/40.0 µs/40.0 µs/40.0 µs/40.0 µs",
  ]);
  assert.deepEqual(await page.$$eval("#histogram .bin", (bars) => bars.map((bar) => bar.title)), [
    "20 µs to 30 µs: 1 (33.3%)",
    "30 µs to 50 µs: 2 (66.7%)",
  ]);
});

test("a negative cost is pale, and does not hide the positive ones beside it", async (t) => {
  const profile = resolve("tests/data/pprof/pprof-delta-heap.pb.gz");
  profdb("import", "heap.pdb", profile);
  const page = await openReport(t, ["heap.pdb"]);
  await page.mouse.move(...(await spot(page, 2, 0.5)));
  assert.match(await text(page, "#status"), /^main\.cache/);
  await page.mouse.move(...(await spot(page, 2, 0.9)));
  assert.match(await text(page, "#status"), /^main\.encode/);
  assert.ok((await colourAt(page, 2, 0.5))[3] < 128);
  assert.equal((await colourAt(page, 2, 0.9))[3], 255);
});

test("a search marks frames, filters the table and counts recursion once", async (t) => {
  const page = await openReport(t, [example]);
  await page.keyboard.type("/F");
  assert.equal(await text(page, "#matched"), "Matches: 70.0 µs, 70.0% of the whole profile");
  assert.deepEqual(await names(page, "#flat"), ["f"]);
  assert.notDeepEqual(await colourAt(page, 2, 0.2), await colourAt(page, 2, 0.6));
  assert.deepEqual(await colourAt(page, 1, 0.5), await colourAt(page, 0, 0.5));
  await page.keyboard.type("x");
  assert.equal(await text(page, "#matched"), "No name matches");
});

test("the keyboard reaches everything", async (t) => {
  const page = await openReport(t, [example, "a"]);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("/", "Escape", "ArrowDown", "ArrowDown", "Enter");
  assert.equal(await text(page, "#picked"), "f");
  assert.ok(await page.locator("#reset").isVisible());
  await press("Escape");
  assert.ok(await page.locator("#reset").isHidden());
  await press("Tab", "Home", "Enter", "s");
  await page.locator("#branches table").focus();
  assert.deepEqual(await names(page, "#branches"), ["a", "f", "g", "h"]);
  await press("ArrowDown", "ArrowLeft");
  assert.deepEqual(await names(page, "#branches"), ["a", "f"]);
  await press("3");
  assert.deepEqual(await names(page, "#flat"), ["app", "libg"]);
  await press("?");
  assert.ok(await page.locator("#help").isVisible());
});

test("the theme follows the system, and can be changed", async (t) => {
  const page = await openReport(t, [example], { colorScheme: "dark" });
  if (!(await page.evaluate(() => matchMedia("(prefers-color-scheme: dark)").matches)))
    await page.keyboard.press("t"); /* Firefox cannot be told to prefer a theme */
  const look = async () => [
    await page.$eval("body", (body) => getComputedStyle(body).colorScheme),
    (await colourAt(page, 0, 0.5))[0] > 128,
  ];
  assert.deepEqual(await look(), ["dark", false]);
  await page.getByRole("button", { name: "Light theme" }).click();
  assert.deepEqual(await look(), ["light", true]);
});

test("subtrees and callers are the command's, at every level", async (t) => {
  const history = database("history.pdb", support.randomHistory(7).slice(0, 90));
  const page = await openReport(t, [history], { viewport: { width: 1400, height: 6000 } });
  for (const level of ["function", "file", "library"]) {
    await choose(page, "#levels", level);
    for (const { name } of answer("top", history, "--by", level).rows.slice(0, 3)) {
      await page.locator("#flat .label").getByText(name, { exact: true }).click();
      for (const [tab, command] of Object.entries({ subtree: "tree", callers: "callers" })) {
        await choose(page, "#tabs", tab);
        const expected = answer(command, history, `${level}=${name}`, "--by", level).rows;
        assert.deepEqual(await wholeTree(page), paths(expected), `${command} ${name}`);
      }
    }
  }
});

test("folded recursion gives the command's figures too", async (t) => {
  const page = await openReport(t, [example, "--fold-recursion"]);
  await pick(page, "f");
  const expected = answer("callers", example, "f", "--fold-recursion").rows;
  assert.deepEqual(await wholeTree(page), paths(expected));
});

test("a cut tree keeps a function's total, and says that the rest is estimated", async (t) => {
  const page = await openReport(t, [example, "--depth", "3"]);
  await pick(page, "g");
  assert.deepEqual(await rows(page, "#branches"), [
    "g ~2/~14.0 µs/~38.0 µs",
    "f ~2/~14.0 µs/~18.0 µs",
    "f ~1/~10.0 µs/~10.0 µs",
    "main ~1/~10.0 µs/~10.0 µs",
    "main ~1/~4.00 µs/~8.00 µs",
    "(others) –/–/~20.0 µs",
  ]);
  assert.match(await text(page, "#tree .note"), /profdb callers/);
  assert.match(await text(page, "#notes"), /--depth 3/);
});

test("a selection is the whole program, and has its own callers", async (t) => {
  const page = await openReport(t, [example, "function=f and n=1"]);
  assert.equal(await text(page, "h1"), "function=f and n=1 in example.pdb");
  assert.equal((await rows(page, "#flat"))[0], "f 2/20.0 µs/50.0 µs");
  await page.keyboard.press("p");
  assert.deepEqual(await names(page, "#values"), ["1"]);
  await choose(page, "#views", "selection-callers");
  await page.mouse.move(...(await spot(page, 2, 0.1)));
  assert.match(await text(page, "#status"), /^a.*total 30\.0 µs/);
});

test("a comparison shows growth in red, and what shrank or went in blue", async (t) => {
  const runs = database(
    "runs.pdb",
    [call("main", "", 0, 100), call("grew", "", 0, 40), call("went", "", 50, 50)],
    [call("main", "", 0, 100), call("grew", "", 0, 90)],
  );
  const page = await openReport(t, [runs, "--base", "1"]);
  assert.deepEqual(await rows(page, "#flat"), [
    "grew 40.0 µs/90.0 µs/+125.0%/+50.0 µs",
    "main 100 µs/100 µs/0.0%/0 ns",
    "went 50.0 µs/0 ns/gone/-50.0 µs",
  ]);
  const [grew, went] = [await colourAt(page, 2, 0.5), await colourAt(page, 2, 0.8)];
  assert.ok(grew[0] > grew[2] + 50 && went[2] > went[0] + 50, `${grew} and ${went}`);
  await pick(page, "went");
  assert.deepEqual(await rows(page, "#branches"), ["went –/–/50.0 µs", "main –/–/50.0 µs"]);

  const gone = await openReport(t, [runs, "went", "--base", "1"]);
  assert.deepEqual(await rows(gone, "#flat"), ["went 50.0 µs/0 ns/gone/-50.0 µs"]);
});

test("estimates are marked, and exact figures are not", async (t) => {
  const graph = database(
    "graph.pdb",
    `events: Ir\nfn=main\n0 1\ncfn=a\ncalls=1 0\n0 62\ncfn=shared\ncalls=1 0\n0 20
fn=a\n0 2\ncfn=shared\ncalls=1 0\n0 60\nfn=shared\n0 40\ncfn=leaf\ncalls=4 0\n0 40\nfn=leaf\n0 40\n`,
  );
  const page = await openReport(t, [graph]);
  await choose(page, "#tabs", "subtree");
  await pick(page, "a");
  assert.match((await rows(page, "#branches"))[2], /^leaf ~\d\/~30\/~30$/);
  await pick(page, "shared");
  assert.deepEqual(await rows(page, "#branches"), ["shared 2/40/80", "leaf 4/40/40"]);
  assert.match(await text(page, "#notes"), /~ marks an estimate/);
});

test("a flat profile has its table, and says why it has no flame graph", async (t) => {
  const flat = database(
    "flat.pdb",
    `Flat profile:

Each sample counts as 0.01 seconds.
  %   cumulative   self              self     total
 time   seconds   seconds    calls  ms/call  ms/call  name
100.00      0.02     0.02        2    10.00    10.00  work
`,
  );
  const page = await openReport(t, [flat]);
  assert.match((await rows(page, "#flat"))[0], /^work 2\/20\.0 ms/);
  assert.match(await text(page, "#notes"), /has no tree/);
});

test("names stay text", async (t) => {
  const awkward = database("<b>awkward.pdb", support.AWKWARD);
  const page = await openReport(t, [awkward, support.AWKWARD_NAMES[0]]);
  const shown = support.AWKWARD_NAMES.map((name) => name.replace("\n", "\\n"));
  assert.deepEqual(await page.locator("#flat .label").allTextContents(), shown);
  await page.keyboard.press("p");
  for (const name of shown) {
    await pick(page, name);
    assert.equal(await text(page, "#picked"), name);
    assert.equal(await text(page, "#keys"), name);
    assert.equal(await text(page, "#values td.name"), name);
    assert.equal(await page.locator("b, i").count(), 0);
  }
});

test("a huge profile is cut to under 5 MB, keeps its total and says so", async (t) => {
  const name = (i) => `${"vector<".repeat(30)}${i}`;
  const stacks = Array.from(
    { length: 30000 },
    (_, i) => `main;group${i % 50};${name(i)} (file${i}.cc:1) ${1 + (i % 97) ** 2}\n`,
  );
  const huge = database("huge.pdb", stacks.join(""), stacks.slice(1000).join(""));
  const page = await openReport(t, [huge, "--run", "1", "--base", "2"]);
  assert.ok(statSync(file).size < 5e6);
  assert.match(await text(page, "#notes"), /flame graph by function: cut with --min .*small/);
  await choose(page, "#views", "flame");
  await page.locator("#search").fill("no such name");
  assert.equal(await text(page, "#matched"), "No listed name matches");
  assert.match(await text(page, "#matches .command"), /^profdb top huge.pdb 'function~.* --run 1$/);
  await page.locator("#search").fill("group1");
  assert.match(await text(page, "#matched"), /^Matches: at least /);
  await page.locator("#search").fill("");
  const total = await page.locator("#flat tr[id] td:last-child").first().getAttribute("title");
  assert.equal(+total.replaceAll(",", ""), answer("top", huge, "--run", "1", "--limit", "1").total);
});

test("deep recursion opens, and so does an empty selection", async (t) => {
  const depth = 20000;
  const calls = Array.from({ length: depth }, (_, i) => call("f", "", i, 2 * (depth - i)));
  const deep = await openReport(t, [database("deep.pdb", calls)]);
  assert.deepEqual(await rows(deep, "#flat"), ["f 20,000/40.0 ms/40.0 ms"]);
  assert.equal((await rows(deep, "#branches"))[0], "f 20,000/40.0 ms/40.0 ms");
  const empty = await openReport(t, [example, "n>5"]);
  assert.deepEqual(await rows(empty, "#flat"), []);
});

test("Back, Forward and a reload keep the state", async (t) => {
  const page = await openReport(t, [example]);
  await pick(page, "g");
  await choose(page, "#levels", "library");
  const shown = async () => [
    await page.locator("#levels :checked").inputValue(),
    await text(page, "#picked"),
  ];
  await page.evaluate(() => history.back());
  await page.locator("#levels [value=function]:checked").waitFor({ state: "attached" });
  assert.deepEqual(await shown(), ["function", "g"]);
  await page.evaluate(() => history.forward());
  await page.locator("#levels [value=library]:checked").waitFor({ state: "attached" });
  await page.reload();
  assert.deepEqual(await shown(), ["library", "app"]);
});

test("every metric of a heap profile can be chosen", async (t) => {
  profdb("import", "metrics.pdb", resolve("tests/data/pprof/pprof-delta-heap.pb.gz"));
  const page = await openReport(t, ["metrics.pdb"]);
  await page.locator("#metric").selectOption("alloc_objects");
  const [first] = answer("top", "metrics.pdb", "--metric", "alloc_objects", "--sort", "total").rows;
  const total = await page.locator("#flat tr[id] td:last-child").first().getAttribute("title");
  assert.equal(+total.replaceAll(",", ""), first.total);
  assert.match(await text(page, "#subtitle"), /alloc_objects/);
});

test("durations are of the calls that count, and samples have none", async (t) => {
  const inherited = { ph: "M", pid: 1, tid: 2, name: "inherited_at_fork", args: { name: "" } };
  const calls = [call("f", "", 0, 9), inherited, { ...call("f", "", 5, 30), pid: 1, tid: 2 }];
  const forked = await openReport(t, [database("forked.pdb", calls)]);
  await pick(forked, "f");
  await choose(forked, "#tabs", "parameters");
  assert.equal(await text(forked, "#durations-summary"), "1 call");
  const sampled = await openReport(t, [database("sampled.pdb", "main;f 5\n")]);
  await pick(sampled, "f");
  await choose(sampled, "#tabs", "parameters");
  assert.equal(await sampled.locator("#durations").isVisible(), false);
});

test("a search is exact, or gives its bounds, where the flame graph was cut", async (t) => {
  const stacks = "main;a;leaf_x 3\nmain;a;leaf_x;leaf_y 4\nmain;b;leaf_y 1\nmain;b;c;d 92\n";
  const page = await openReport(t, [database("cut.pdb", stacks), "--depth", "2"]);
  await page.locator("#search").fill("leaf_x");
  assert.equal(await text(page, "#matched"), "Matches: 7, 7.0% of the whole profile");
  await page.locator("#search").fill("leaf");
  await choose(page, "#views", "callers");
  assert.equal(
    await text(page, "#matched"),
    "Matches: 8 to 12, 8.0% to 12.0% of the whole profile",
  );
});

test("Enter picks the name that was typed", async (t) => {
  const page = await openReport(t, [database("typed.pdb", "parse_all;ns::parse(int);lex 5\n")]);
  await page.locator("#search").fill("parse");
  await page.keyboard.press("Enter");
  assert.equal(await text(page, "#picked"), "ns::parse(int)");
});

const skip = process.env.PROFDB_BROWSER === "firefox" && "its driver sends two single clicks";
test("a double click acts once", { skip }, async (t) => {
  const page = await openReport(t, [example]);
  await page.locator("#branches").getByText("a", { exact: true }).dblclick();
  assert.equal(await text(page, "#picked"), "a");
  await page.locator("#flat").getByRole("button", { name: "Self" }).dblclick();
  assert.equal(await page.locator("#flat th[aria-sort]").getAttribute("aria-sort"), "descending");
});

test("a call graph lists every direct caller, however small", async (t) => {
  const callers = { big: 1000000, small: 2, tiny: 1 };
  const entries = Object.entries(callers).map(
    ([name, cost]) => `fn=${name}\n0 1\ncfn=leaf\ncalls=1 0\n0 ${cost}\n`,
  );
  const graph = database("direct.pdb", `events: Ir\n${entries.join("")}fn=leaf\n0 1000003\n`);
  const page = await openReport(t, [graph]);
  assert.deepEqual((await rows(page, "#branches")).slice(2), ["small 1/2/2", "tiny 1/1/1"]);
  assert.equal(await page.locator("#tabs [value=parameters]").count(), 0);
});

test("on a phone, a long name keeps its end and no figure is clipped", async (t) => {
  const name =
    "std::__cxx11::basic_string<char, std::char_traits<char>>::_M_replace(unsigned long, char const*)";
  const calls = [call(name, "", 0, 123456, { size: 1 })];
  const page = await openReport(t, [database("long.pdb", calls)], {
    viewport: { width: 390, height: 800 },
  });
  await page.keyboard.press("p");
  await settle(page);
  assert.match(await text(page, "#flat .label"), /::_M_replace\(…\)$/);
  const clipped = await page.$$eval("html, #parameters, td, th", (all) =>
    all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.textContent),
  );
  assert.deepEqual(clipped, []);
});

test("on a phone, a Go method keeps its own name", async (t) => {
  const page = await openReport(t, [example]);
  const name = "runtime/pprof.(*profileBuilder).pbSample";
  const fit = (most) => page.evaluate(`fitName("${name}", (text) => text.length <= ${most})`);
  assert.deepEqual([await fit(14), await fit(9)], ["….(…).pbSample", "…pbSample"]);
});

test("a call graph's edges bound a search closely", async (t) => {
  profdb("import", "edges.pdb", resolve("tests/data/callgrind/diamond.callgrind"));
  const page = await openReport(t, ["edges.pdb"]);
  /* "shared" and "leaf" cost 80 and 40, but every call of the one is beneath the other. */
  await page.locator("#search").fill("e");
  assert.equal(await text(page, "#matched"), "Matches: 80, 76.2% of the whole profile");
});
