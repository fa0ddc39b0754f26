// Small pieces that many views share.

/** @import { Child } from "./dom.js" */
/** @import { Icon } from "./icons.js" */
/** @import { View } from "./types/common.js" */
import { Refusal } from "./api.js";
import { h, painter, styled } from "./dom.js";
import { clear } from "./drafts.js";
import { compact, stopwatch } from "./format.js";
import { icon } from "./icons.js";
import { t } from "./i18n.js";
import { toast } from "./toast.js";

export { toast };

/** @param {number} count */
export const badge = (count) => count > 0 && h("span", "badge", count > 99 ? "99+" : String(count));

/** @param {string} tone @param {Child[]} children */
export const pill = (tone, ...children) => h("span", `pill ${tone}`, ...children);

/** @param {number} since */
export const timer = (since) => h("time", { class: "timer", "data-since": since }, stopwatch(Date.now() - since));

setInterval(() => {
  // Without a connection, nobody knows whether the work still runs.
  if (document.body.classList.contains("is-stale")) return;
  for (const running of document.querySelectorAll("[data-since]")) {
    running.textContent = stopwatch(Date.now() - Number(running.getAttribute("data-since")));
  }
}, 1000);

/** @param {Icon} name @param {string} label @param {(event: Event) => unknown} onclick */
export const iconButton = (name, label, onclick) =>
  h("button", { class: "icon-button", type: "button", title: label, "aria-label": label, onclick }, icon(name));

/** @param {Icon} name @param {string} title @param {Child} [hint] */
export const empty = (name, title, hint) =>
  h("div", "empty", h("span", "emblem", icon(name)), h("h2", "", title), h("p", "", hint));

/** Fills the window with one message, in place of a view. @param {Icon} name @param {string} title @param {Child[]} children */
export const notice = (name, title, ...children) =>
  h("main", "empty", h("span", "emblem", icon(name)), h("h1", "", title), ...children);

/** @param {string} title @param {Child[]} children */
export const section = (title, ...children) => h("section", "section", h("h2", "", title), ...children);

/** @param {string} key @param {string} kind @param {Child} summary @param {Child[]} children */
export const fold = (key, kind, summary, ...children) =>
  h("details", { class: `fold ${kind}`, "data-key": key }, h("summary", "", summary, icon("chevron")), ...children);

/** @param {[number, number]} context */
export function contextMeter([used, window]) {
  const bar = window > 0 && h("span", "meter", styled(h("i"), { width: `${Math.min(100, (100 * used) / window)}%` }));
  return h("span", "context", bar, window > 0 ? `${compact(used)} / ${compact(window)}` : compact(used));
}

/**
 * Does what a control asks for, once at a time, and tells the person if it is refused.
 * @param {Element} control
 * @param {() => Promise<unknown>} work
 */
export async function attempt(control, work) {
  if (control.hasAttribute("aria-busy")) return;
  control.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    toast(error.message);
  } finally {
    control.removeAttribute("aria-busy");
  }
}

/** @param {string} kind @param {(fields: Record<string, string>, button: string) => Promise<unknown>} submit @param {Child[]} children */
export function form(kind, submit, ...children) {
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const fields = Object.fromEntries([...new FormData(node)].map(([name, value]) => [name, String(value)]));
    attempt(node, () => submit(fields, event.submitter?.getAttribute("value") ?? "").then(() => clear(node)));
  };
  const node = h("form", { class: kind, onsubmit }, ...children);
  return node;
}

/** @param {Child} title @param {{ back?: string | null, about?: Child, tools?: Child }} [more] */
export function heading(title, { back, about, tools } = {}) {
  const leave = back && h("a", { class: "icon-button", href: back, "aria-label": t("back") }, icon("back"));
  return h("header", "heading", leave, h("div", "titles", h("h1", "", title), about && h("p", "about", about)), tools);
}

/**
 * A view that is drawn afresh whenever its data change.
 * @template T
 * @param {() => Promise<T>} load
 * @param {(data: T) => Child} draw
 * @returns {View}
 */
export function page(load, draw) {
  const sheet = h("div", "sheet");
  const paint = painter(sheet, draw);
  return { node: h("main", { class: "page", tabindex: 0 }, sheet), refresh: async () => paint(await load()) };
}

/**
 * Says which part of a long list is shown, and leads to the other parts. A list that fits on one page has none.
 * @param {{ page: number, size: number, total: number }} paged  Pages are counted from one.
 * @param {(page: number) => string} addressOf
 */
export function pager({ page: at, size, total }, addressOf) {
  if (total <= size && at === 1) return undefined;
  const step = (/** @type {number} */ to, /** @type {string} */ label, /** @type {boolean} */ exists) =>
    exists ? h("a", { class: "button", href: addressOf(to) }, label) : h("span");
  return h(
    "div",
    { class: "pager", role: "group", "aria-label": t("pages") },
    step(at - 1, t("previous_page"), at > 1),
    h("span", "faint", t("page_range", Math.min(total, (at - 1) * size + 1), Math.min(total, at * size), total)),
    step(at + 1, t("next_page"), at * size < total),
  );
}
