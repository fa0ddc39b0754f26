// Shows a short message over the page, and has a screen reader say it.

import { h } from "./dom.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";

const [LEAST_MILLIS, MILLIS_PER_CHARACTER] = [6000, 120];

/** A screen reader announces only what is added to a region that was there before. */
const region = h("div", { class: "toasts", role: "status" });

/** Moves the toasts into the dialog that is on top, or out of it, as nothing outside a modal dialog is read or pressed. */
export function placeToasts() {
  const top = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
  if (region.parentNode !== top) top.append(region);
}

/** Shows a text for as long as it takes to read, and for as long as the pointer or the focus is on it. @param {string} text */
export function toast(text) {
  if (!text) return;
  const close = h("button", { type: "button", "aria-label": t("close"), onclick: () => note.remove() }, icon("close"));
  const note = h("div", "toast", h("p", { class: "verbatim", tabindex: 0 }, text), close);
  const expire = () => (note.matches(":hover, :focus-within") ? setTimeout(expire, LEAST_MILLIS) : note.remove());
  placeToasts();
  region.replaceChildren(note);
  setTimeout(expire, Math.max(LEAST_MILLIS, text.length * MILLIS_PER_CHARACTER));
}
