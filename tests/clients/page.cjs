// Uses `.polymut/report.html` as a reader would. Its argument names one of the visits below.
"use strict";

const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const address = pathToFileURL(".polymut/report.html").href;
const shows = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();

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
  await shows(page, "#count", /^27 mutants/);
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
  await page.setViewportSize({ width: 380, height: 700 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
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
    await { report, large, comparison }[process.argv[2]](page).catch((error) => faults.push(error.stack));
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}

main();
