// Checks that what the page shows can be used: by axe-core's rules, and on a narrow screen by a finger.

import axe from "axe-core";

/** The least width and height of a control on a phone. */
const FINGER = 44;

/** This runs in the page. @param {number} least */
function layoutFaults(least) {
  const faults = [];
  const describe = (/** @type {Element} */ it) =>
    `${it.localName}.${it.className} "${it.textContent?.trim().slice(0, 30)}"`;
  const scope = document.querySelector("dialog[open]") ?? document.body;
  const shown = [...scope.querySelectorAll("*")].filter((it) => it.checkVisibility({ visibilityProperty: true }));
  for (const it of [document.documentElement, scope, ...shown]) {
    // Code, agents' tables and the row of talks scroll sideways on purpose.
    const scrolls = it === document.documentElement || /auto|scroll/.test(getComputedStyle(it).overflowX);
    if (scrolls && it.scrollWidth > it.clientWidth + 1 && !it.matches("pre, .prose table, .strip, textarea"))
      faults.push(`${describe(it)} overflows`);
  }
  const controls =
    "button, summary, select, textarea, input:not([type=checkbox], [type=radio]), a.button, a.icon-button, nav a";
  for (const it of innerWidth > 760 ? [] : shown.filter((part) => part.matches(controls))) {
    const { width, height } = it.getBoundingClientRect();
    if (Math.min(width, height) < least - 0.5) faults.push(`${describe(it)} is ${width} by ${height}`);
  }
  return faults;
}

/** @param {import("playwright-core").Page} page @returns {Promise<string[]>} */
export async function audit(page) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(`${axe.source}; undefined`);
  /** @type {import("axe-core").Result[]} */
  const broken = await page.evaluate(
    "axe.run({ resultTypes: ['violations'], preload: false }).then((it) => it.violations)",
  );
  const rules = broken.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
  return [...rules, ...(await page.evaluate(layoutFaults, FINGER))];
}
