// Builds elements. A string is always text.

import { bookmark } from "./focus.js";

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {string | Attributes} attributes  A string is the class.
 * @param {Child[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(
    typeof attributes === "string" ? { class: attributes || null } : attributes,
  )) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value === true) element.setAttribute(name, "");
    else if (typeof value === "string" || typeof value === "number") element.setAttribute(name, String(value));
  }
  element.append(...present(children));
  return element;
}

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.flat().filter(Boolean));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes
 * @param {Child[]} children
 */
export const h = (tag, attributes = "", ...children) => furnish(document.createElement(tag), attributes, children);

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {string | Attributes} attributes
 * @param {Child[]} children
 */
export const svg = (tag, attributes, ...children) =>
  furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * The page's policy forbids style attributes, but not this.
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Record<string, string | number>} properties
 */
export function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, String(value));
  return element;
}

/**
 * Replaces the content, but keeps the focus, and what the person has opened or typed in anything that has a `data-key`.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function redraw(parent, ...children) {
  const keyed = () => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll("[data-key]")]);
  const [before, focused] = [new Map(keyed().map((old) => [old.dataset.key, old])), document.activeElement];
  const refocus = focused && focused !== parent && parent.contains(focused) ? bookmark(focused, parent) : undefined;
  parent.replaceChildren(...present(children));
  for (const fresh of keyed()) {
    const old = before.get(fresh.dataset.key);
    if (old instanceof HTMLDetailsElement && fresh instanceof HTMLDetailsElement) fresh.open = old.open;
    else if (old?.matches("input, textarea, select")) fresh.replaceWith(old);
  }
  refocus?.();
}

/**
 * Gives a function that draws into `parent` only when its data differ from last time's.
 * @template T
 * @param {Element} parent
 * @param {(data: T) => Child} draw
 */
export function painter(parent, draw) {
  let shown = "";
  return (/** @type {T} */ data) => {
    const now = JSON.stringify(data);
    if (now !== shown) redraw(parent, draw(data));
    shown = now;
  };
}
