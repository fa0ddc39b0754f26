// Drives Chromium for tests/e2e/support/browser.rs: an order a line in, as a JSON array, and a JSON answer a line out.

import { createInterface } from "node:readline";
import { chromium } from "playwright-core";
import { audit } from "./audit.mjs";

const [executablePath, patience, device] = process.argv.slice(2);
const launch = { executablePath, args: ["--disable-gpu", "--no-proxy-server"] };
/** @type {import("playwright-core").BrowserContextOptions} */
const options = {
  ...(device === "phone"
    ? { viewport: { width: 390, height: 780 }, isMobile: true, hasTouch: true }
    : { viewport: { width: 1360, height: 800 } }),
  ignoreHTTPSErrors: true,
  timezoneId: "Asia/Shanghai",
  reducedMotion: "reduce",
};
// Any other context is a private window, from which Chromium installs nothing.
const context =
  device === "profile"
    ? await chromium.launchPersistentContext("", { ...launch, ...options })
    : await (await chromium.launch(launch)).newContext(options);
context.setDefaultTimeout(Number(patience));

/** @type {string[]} */
const faults = [];
context.on("weberror", (thrown) => faults.push(String(thrown.error().stack)));
context.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
context.on("request", (request) => {
  const { hostname } = new URL(request.url().replace(/^blob:/, ""));
  if (hostname !== "127.0.0.1") faults.push(`it asked for ${request.url()}`);
});

/** The tab that takes the orders. */
let page = context.pages()[0] ?? (await context.newPage());

/** @param {string} selector @param {string} [hasText] */
const shown = (selector, hasText) => page.locator(selector, { hasText }).filter({ visible: true }).first();

/** @type {Record<string, (...words: string[]) => Promise<unknown>>} */
const orders = {
  open: async (address) => void (await page.goto(address)),
  tab: async (number) => {
    page = context.pages()[Number(number)] ?? (await context.newPage());
    await page.bringToFront();
  },
  see: (selector, text) => shown(selector, text).waitFor(),
  miss: (selector, text) => shown(selector, text).waitFor({ state: "hidden" }),
  click: (selector, text) => shown(selector, text).click(),
  fill: (selector, text) => shown(selector).fill(text),
  press: (keys) => page.keyboard.press(keys),
  resize: (width, height) => page.setViewportSize({ width: Number(width), height: Number(height) }),
  audit: async () => void faults.push(...(await audit(page))),
  screenshot: async (path) => void (await page.screenshot({ path })),
  drive: (script) => new Function("page", "context", `return (async () => { ${script} })()`)(page, context),
  evaluate: (expression) => page.evaluate(expression),
  hurry: async (expression) => {
    // The pauses grow, so that on a busy machine a reply can still come before the page gives up on it.
    for (let pause = 30; !(await page.evaluate(expression)); pause *= 1.12) {
      if (pause > Number(patience) / 10) throw new Error("it never came true");
      await context.clock.fastForward(2000);
      await page.waitForTimeout(pause);
    }
  },
  until: async (expression) => {
    for (const end = Date.now() + Number(patience); !(await page.evaluate(expression)); await page.waitForTimeout(20)) {
      if (Date.now() > end) throw new Error("it never came true");
    }
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [order, ...words] = JSON.parse(line);
  const value = await orders[order](...words).catch(async (error) => {
    faults.push(`${error}\n--- ${page.url()} shows\n${await page.evaluate("document.body.innerText")}`);
  });
  console.log(JSON.stringify({ value, faults }));
}
await (context.browser() ?? context).close();
