/* Each export, read by the program that it is meant for. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { importInSpeedscope } from "./speedscope.mjs";
import * as support from "./support.mjs";

const { answer, database, profdb, run } = support;
const history = database("history.pdb", support.randomHistory(1));
const awkward = database("awkward.pdb", support.AWKWARD);
const shownNames = support.AWKWARD_NAMES.map((name) => name.replace("\n", "\\n"));

const topBy = (figure, ...selector) =>
  Object.fromEntries(
    answer("top", history, ...selector).rows.map((row) => [row.name, row[figure]]),
  );

test("callgrind_annotate gives each function's self and total", () => {
  profdb("export", history, "--as", "callgrind", "-o", "callgrind.out");
  const annotate = (inclusive) => {
    const options = ["--auto=no", "--threshold=100", "--show-percs=no", `--inclusive=${inclusive}`];
    const text = run("callgrind_annotate", [...options, "callgrind.out"]);
    return [...text.matchAll(/^ *([\d,]+) +src\d\.c:(f\d)('2)?/gm)];
  };
  const sum = (lines) => {
    const sums = {};
    for (const [, cost, name] of lines) sums[name] = (sums[name] ?? 0) + +cost.replaceAll(",", "");
    return sums;
  };
  assert.deepEqual(sum(annotate("no")), topBy("self"));
  assert.deepEqual(sum(annotate("yes").filter((line) => !line[3])), topBy("total"));
});

test("go tool pprof gives each function's self and total", () => {
  profdb("export", history, "f3", "--as", "pprof", "-o", "profile.pb.gz");
  const text = run("go", ["tool", "pprof", "-top", "-unit=ns", "-nodefraction=0", "profile.pb.gz"]);
  const lines = [...text.matchAll(/^ *(\d+)ns +\S+ +\S+ +(\d+)ns +\S+ +(f\d)$/gm)];
  const column = (index) => Object.fromEntries(lines.map((line) => [line[3], +line[index]]));
  assert.deepEqual(column(1), topBy("self", "f3"));
  assert.deepEqual(column(2), topBy("total", "f3"));
});

test("Graphviz draws names as they are", () => {
  const graph = JSON.parse(run("dot", ["-Tjson"], profdb("export", awkward, "--as", "dot")));
  const firstLine = (box) => box._ldraw_.find(({ op }) => op === "T").text;
  assert.deepEqual(graph.objects.map(firstLine), shownNames);
  assert.equal(graph.edges.length, shownNames.length - 1);
});

test("a browser draws the SVG's names as they are, inside their frames", async (t) => {
  profdb("export", awkward, "--as", "svg", "-o", "flame.svg");
  const browser = await support.launch();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(pathToFileURL(join(support.folder, "flame.svg")).href);
  assert.deepEqual(await page.locator("g text").allTextContents(), shownNames);
  const overflows = await page.$$eval("g", (frames) =>
    frames.filter((g) => g.lastChild.getBBox().width > g.querySelector("rect").getBBox().width),
  );
  assert.equal(overflows.length, 0);
});

/** Begins and ends on so coarse a clock that many are tied, and many calls have no length. */
function tiedHistory(seed) {
  const random = (below) => (seed = (seed * 48271) % 0x7fffffff) % below;
  const events = [];
  let clock = 0;
  const edge = (ph, call) => events.push({ ph, ts: (clock += random(3) ? 0 : 1), ...call });
  const enter = (depth) => {
    const call = { pid: 1, tid: 1, name: `f${random(3)}`, args: random(4) ? {} : { n: random(2) } };
    edge("B", call);
    for (let children = depth < 5 ? random(4) : 0; children--;) enter(depth + 1);
    edge("E", call);
  };
  while (events.length < 4000) enter(0);
  return events;
}

test("speedscope gives each stack its time, even where events are tied", async () => {
  const tied = database("tied.pdb", tiedHistory(1));
  for (const file of [history, tied]) {
    const text = profdb("export", file, "--as", "chrome");
    const { profiles, warnings } = await importInSpeedscope(text);
    const stacks = {};
    const visit = (node, callers) => {
      const stack = [...callers, node.frame.name.split(" ")[0]];
      const self = Math.round(node.getSelfWeight() * 1000);
      if (self) stacks[stack.join(";")] = (stacks[stack.join(";")] ?? 0) + self;
      for (const child of node.children) visit(child, stack);
    };
    for (const root of profiles[0].getAppendOrderCalltreeRoot().children) visit(root, []);

    const expected = {};
    const stack = [];
    for (const row of answer("tree", file, "--min", "0").rows) {
      stack.splice(row.depth, Infinity, row.name);
      if (row.self) expected[stack.join(";")] = row.self;
    }
    // speedscope itself swaps tied ends of one name, and then says that it ended the right call.
    assert.deepEqual(
      warnings.filter((warning) => !warning.includes(". Ending ")),
      [],
    );
    assert.deepEqual(stacks, expected);
    assert.deepEqual(answer("top", database(`again-${file}`, text)).rows, answer("top", file).rows);
  }
});

test("the nested JSON is the tree report", () => {
  const flatten = (nodes, depth) =>
    nodes.flatMap(({ children, ...row }) => [{ depth, ...row }, ...flatten(children, depth + 1)]);
  const nested = JSON.parse(profdb("export", history, "n=1", "--min", "1%", "--as", "json"));
  assert.deepEqual(flatten(nested.children, 0), answer("tree", history, "n=1", "--min", "1%").rows);
});
