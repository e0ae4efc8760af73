// Uses `.polymut/report.html` as a reader would. Its argument names one of the visits below.
"use strict";

const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const axe = require("axe-core");
const { chromium } = require("playwright-core");

const address = pathToFileURL(".polymut/report.html").href;
const shows = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();

const SCREENS = { desktop: { width: 1280, height: 720 }, phone: { width: 360, height: 640 } };
const focused = (page) => page.locator(":focus");
const scrollOf = (page) => page.evaluate(() => Math.round(scrollY));

/** Checks that nothing is cut off at the sides, and that axe finds no serious fault in either theme. */
async function checkLayout(page) {
  const cutOff = await page.evaluate(() => {
    const isCut = (it) => it.getBoundingClientRect().right > innerWidth || it.scrollWidth > it.clientWidth + 1;
    return [...document.querySelectorAll("html, table, th, td, .card")].filter(isCut).map((it) => it.textContent);
  });
  assert.deepEqual(cutOff, []);
  await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    assert.deepEqual(
      serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
      [],
    );
  }
}

async function assertInView(page, selector) {
  const { y, height } = await page.locator(selector).boundingBox();
  assert(y >= 0 && y + height <= page.viewportSize().height, `${selector} is out of view`);
}

/** Presses Tab until the focus is on a match, and then Enter. */
async function activateByKeyboard(page, selector) {
  for (let presses = 0; !(await page.evaluate((it) => document.activeElement.matches(it), selector)); presses++) {
    assert(presses < 150, `Tab does not reach ${selector}`);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
}

async function filtersAndSteps(page) {
  await checkLayout(page);
  await activateByKeyboard(page, "nav a[href^='#mutants']");
  await activateByKeyboard(page, "#show-Killed");
  await page.selectOption("#choose-path", "till.py");
  await page.selectOption("#choose-operator", "arithmetic");
  await page.locator("#choose-operator").press("n");
  await page.selectOption("#choose-operator", "arithmetic");
  await shows(page, "#count", /^2 mutants/);
  assert.match(page.url(), /#mutants&/);
  await checkLayout(page);

  await focused(page).blur();
  await page.keyboard.press("n");
  await shows(page, ".card:focus", "killed");
  await shows(page, "#position", "1 of 2");
  await page.click("#key-n");
  await shows(page, ".card:focus", "total - 2");
  const link = page.url();
  await page.goto("about:blank");
  await page.goto(link);
  await shows(page, "#position", "2 of 2");
  await shows(page, ".active-filters", "operator: arithmetic");
  await page.mouse.wheel(0, 5000);
  await page.waitForFunction(() => scrollY > 0);
  for (const control of ["#key-n", "#key-p", "#clear"]) await assertInView(page, control);
  await checkLayout(page);
  await page.keyboard.press("Escape");
  await shows(page, ".chip:focus", "arithmetic");
  assert.match(page.url(), /#file=till.py&line=5&/);

  await page.keyboard.press("/");
  await page.keyboard.type("nothing up");
  await shows(page, "#count", /^0 mutants/);
  await page.keyboard.press("Escape");
  await shows(page, "#count", /^2 mutants/);
  await page.click("#clear");
  assert.match(page.url(), /#mutants$/);
}

async function goingBack(page) {
  await page.getByRole("button", { name: "Show more" }).click();
  const entries = await page.locator(".entries > li").count();
  const last = page.locator(".entries a").last();
  await last.scrollIntoViewIfNeeded();
  const [scroll, name] = [await scrollOf(page), await last.textContent()];
  assert(entries > 50 && scroll > 0);
  await last.click();
  await page.locator(".card:focus").waitFor();
  await page.keyboard.press("n");
  await page.goBack();
  await page.goBack();
  await shows(page, ":focus", name);
  assert.deepEqual([await page.locator(".entries > li").count(), await scrollOf(page)], [entries, scroll]);
}

async function gapsAddUp(page) {
  const rows = await page
    .locator("tbody tr")
    .evaluateAll((all) =>
      all.map((row) => [...row.querySelectorAll("td:not(.text)")].slice(0, 4).map((cell) => cell.textContent)),
    );
  const known = rows
    .map((cells) => cells.map((it) => Number.parseFloat(it.replace("−", "-"))))
    .filter(([it, score]) => it + score >= 0);
  assert(known.length > 2);
  for (const [coverage, score, , gap] of known)
    assert(Math.abs(coverage - score - gap) < 0.01, `${coverage} ${score} ${gap}`);
}

async function navigation(page) {
  for (const screen of Object.values(SCREENS)) {
    await page.setViewportSize(screen);
    await page.goto("about:blank");
    await page.goto(address);
    await gapsAddUp(page);
    await filtersAndSteps(page);
    await goingBack(page);
  }
}

async function report(page) {
  await shows(page, "h1", "70.5% of lines covered");
  await page.getByText("1 file not judged: 1 in Kotlin").click();
  await shows(page, "#unjudged li", "Till.kt: polymut does not support Kotlin");
  await shows(page, ".findings li:first-child", "notify pseudo-tested");
  await page.locator("#tree").getByRole("button", { name: "CRAP" }).click();
  await shows(page, "#tree tbody tr:nth-child(2)", "refund");

  await page.getByRole("link", { name: "Mutants" }).click();
  await page.selectOption("#choose-operator", "arithmetic");
  await shows(page, "#count", /^1 mutant /);
  await page.click("#show-Survived");
  await shows(page, "#count", /^0 mutants/);
  await page.click("#show-Survived");
  await page.selectOption("#choose-operator", "");
  await shows(page, "#count", /^29 mutants/);
  await page.getByRole("searchbox").fill("total - 2");
  await shows(page, "#count", /^1 mutant /);
  await page.locator(".entries a").click();
  await shows(page, ".source .card", "test_till.py::test_price");
  assert.deepEqual(await page.locator(".card .diff mark").allTextContents(), ["+", "-"]);

  const link = await page.locator(".card .link").evaluate((anchor) => anchor.href);
  await page.goto("about:blank");
  await page.goto(link);
  await shows(page, ".line[aria-current] + .card .new", "return total - 2");
  assert.deepEqual(await page.locator(".missed .line-number").allTextContents(), ["14", "16", "21", "22", "23"]);
  await shows(page, '[data-line="24"] code', "</script><img src=x onerror=alert(1)>");
  assert.equal(await page.locator("img").count(), 0);
  await page.keyboard.press("n");
  await shows(page, ".source .card .new", "return total + 3");
  await page.keyboard.press("p");
  await page.waitForURL(link);

  const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await ground();
  await page.click("#theme");
  assert.notEqual(await ground(), light);
}

/** What would freeze a browser is an element for each mutant. */
async function large(page) {
  const isLight = async () => assert((await page.locator("*").count()) < 10_000);
  await shows(page, "h1", "of faults noticed");
  await isLight();
  await page.getByRole("link", { name: "Mutants" }).click();
  await page.click("#show-Killed");
  await page.click("#show-Ignored");
  await shows(page, "#count", "100,000 mutants of 100,000");
  await isLight();
  await page.getByRole("searchbox").fill("till999.py");
  await shows(page, "#count", /^100 mutants/);
}

async function comparison(page) {
  await shows(page, "td", "<b>|kiosk");
  assert.equal(await page.locator(".plot > svg .marker").count(), 4);
  await shows(page, "td", "75.0% → 100.0%");
  await shows(page, "#widest", /points: <b>\|kiosk covers/);
  const target = await page
    .getByRole("link", { name: "depot" })
    .last()
    .evaluate((link) => link.href);
  assert.equal(target, pathToFileURL("../depot/target/pit-reports/mutations.xml").href);
}

async function crowdedComparison(page) {
  for (const screen of Object.values(SCREENS)) {
    await page.setViewportSize(screen);
    await checkLayout(page);
    const boxes = await page
      .locator(".label, .zone")
      .evaluateAll((all) => all.map((it) => it.getBoundingClientRect().toJSON()));
    const overlap = (one, other) =>
      one.left < other.right && other.left < one.right && one.top + 1 < other.bottom && other.top + 1 < one.bottom;
    assert(boxes.length > 6);
    assert(!boxes.some((one, index) => boxes.slice(0, index).some((other) => overlap(one, other))));
  }
}

async function main() {
  const executablePath = process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
  try {
    const page = await browser.newPage();
    const faults = [];
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("request", (request) => request.url().split("#")[0] === address || faults.push(request.url()));
    await page.goto(address);
    await { report, navigation, large, comparison, crowdedComparison }
      [process.argv[2]](page)
      .catch((error) => faults.push(error.stack));
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}

main();
