// Small pieces that many views share.

/** @import { Child } from "./dom.js" */
/** @import { Icon } from "./icons.js" */
/** @import { Party, Session, View } from "./types.js" */
import { Refusal, linkToken } from "./api.js";
import { h, painter, styled } from "./dom.js";
import { compact, stopwatch } from "./format.js";
import { icon } from "./icons.js";
import { sessionAt, sessionOf } from "./places.js";
import { t } from "./i18n.js";

const HUES = [162, 215, 262, 24, 336, 190, 42, 292];

/** @param {number} session */
export const hueOf = (session) => HUES[(session - 1) % HUES.length];

/** @param {string} name */
export const initial = (name) => ([...name][0] ?? "").toUpperCase();

/** @param {{ id: number, name: string }} session @returns {Party} */
export const asParty = ({ id, name }) => ({ peer: `s${id}`, name, channel: null });

/** @param {Party} party */
export const nameOf = ({ name, channel }) => (channel ? name : `.${name}`);

/** @param {Party["channel"] & {}} channel */
export const channelIcon = (channel) =>
  icon(channel === "wecom" ? "building" : channel === "terminal" ? "terminal" : "talks");

/** @param {Party} party @param {Session["state"]} [state] */
export function avatar(party, state) {
  if (party.channel) return h("span", `avatar of-chat ${party.channel}`, channelIcon(party.channel));
  const face = h("span", { class: `avatar ${state ?? ""}`, "aria-hidden": "true" }, initial(party.name));
  return styled(face, { "--hue": hueOf(sessionOf(party) ?? 1) });
}

/**
 * A session's name leads to its own side of things.
 * @param {Party} party
 * @param {string} [towards]  The peer whose talk with it to open.
 */
export function named(party, towards) {
  const session = linkToken ? undefined : sessionOf(party);
  if (!session) return h("span", "name", nameOf(party));
  return h("a", { class: "name", href: `${sessionAt(session)}${towards ? `/${towards}` : ""}` }, nameOf(party));
}

/** @param {number} count */
export const badge = (count) => count > 0 && h("span", "badge", count > 99 ? "99+" : String(count));

/** @param {string} tone @param {Child[]} children */
export const pill = (tone, ...children) => h("span", `pill ${tone}`, ...children);

/** @param {number} since */
export const timer = (since) => h("time", { class: "timer", "data-since": since }, stopwatch(Date.now() - since));

setInterval(() => {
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

/** @param {string} text */
export function toast(text) {
  document.querySelector(".toast")?.remove();
  const note = (document.querySelector("dialog[open]") ?? document.body).appendChild(
    h("div", { class: "toast", role: "alert" }, text),
  );
  setTimeout(() => note.remove(), 6000);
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
    attempt(node, () => submit(fields, event.submitter?.getAttribute("value") ?? "").then(() => node.reset()));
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
  return { node: h("main", "page", sheet), refresh: async () => paint(await load()) };
}
