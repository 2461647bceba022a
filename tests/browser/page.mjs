/* Using and reading the page, which the HTML report and the explorer share. */
import assert from "node:assert/strict";

/** Waits until no panel is loading. */
export const settle = (page) =>
  page.evaluate(async () => {
    for (
      let quiet = 0;
      quiet < 3;
      quiet = document.querySelector("[aria-busy=true]") ? 0 : quiet + 1
    )
      await new Promise((done) => setTimeout(done, 5));
  });

/** The test fails if the page has an error, or asks for anything that is not beneath its address. */
export async function openPage(t, browser, url, options) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, ...options });
  const [base] = url.split("#");
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error" && !/status of 40[04]/.test(message.text()))
      problems.push(message.text());
  });
  page.on("request", (request) => {
    if (!request.url().startsWith(base) && !request.url().startsWith("data:"))
      problems.push(request.url());
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(problems, []);
  });
  await page.goto(url);
  await settle(page);
  return page;
}

/** A table's rows in view, as "NAME CELL/CELL/CELL", without places and shares. */
export async function rows(page, table) {
  await settle(page);
  return page.$$eval(`${table} tbody tr:not(.gap)`, (all) =>
    all.map(({ cells: [name, ...cells] }) => {
      const label = (name.querySelector(".label, .others") ?? name).textContent;
      return `${label} ${cells.map((cell) => cell.firstChild?.textContent).join("/")}`;
    }),
  );
}

export const names = async (page, table) =>
  (await rows(page, table)).map((row) => row.split(" ")[0]);

export async function text(page, selector) {
  await settle(page);
  return page.locator(selector).textContent();
}

export async function pick(page, name) {
  await page.locator("#flat").getByText(name, { exact: true }).first().click();
  await settle(page);
}

export async function choose(page, control, value) {
  await page.locator(`${control} [value=${value}]`).check();
  await settle(page);
}

/** Where a frame is in the flame graph, given its depth and a share of the width. */
export async function spot(page, depth, share) {
  const { x, y, width } = await page.locator("#flame canvas").boundingBox();
  return [x + width * share, y + depth * 19 + 3];
}

export function colourAt(page, depth, share) {
  return page.$eval(
    "#flame canvas",
    (canvas, [row, x]) => [
      ...canvas.getContext("2d").getImageData(canvas.width * x, row * 19 + 2, 1, 1).data,
    ],
    [depth, share],
  );
}

/** A table's rows as the command's JSON has them, with all their digits. */
export async function figures(page, table) {
  await settle(page);
  return page.$$eval(`${table} tr[id]`, (lines) =>
    lines.map(({ ariaLevel, cells: [first, ...cells] }) => {
      const [calls, self, total] = cells.map((cell) => +cell.title.replaceAll(",", ""));
      return { depth: (ariaLevel ?? 1) - 1, name: first.title.split("\n")[0], calls, self, total };
    }),
  );
}

/** Rows as "PATH CALLS/SELF/TOTAL", in order of path. */
export function paths(treeRows) {
  const stack = [];
  const lines = treeRows.map(({ depth = 0, name, calls, self, total }) => {
    stack.splice(depth, Infinity, name);
    return `${stack.join(">")} ${calls}/${self}/${total}`;
  });
  return lines.sort();
}

/** Every row of the details' tree, unfolded. */
export async function wholeTree(page) {
  await page.evaluate(async () => {
    for (
      let folded;
      (folded = document.querySelector("#branches [aria-expanded=false] .twisty"));
    ) {
      folded.click();
      while (document.querySelector("[aria-busy=true]"))
        await new Promise((done) => setTimeout(done));
    }
  });
  return paths(await figures(page, "#branches"));
}
