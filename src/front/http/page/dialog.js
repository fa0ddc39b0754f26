// Opens modal dialogs.

/** @import { Child } from "./dom.js" */
import { h } from "./dom.js";
import { t } from "./i18n.js";
import { iconButton } from "./parts.js";

/**
 * Shows a dialog until it is closed or the address changes. Its fields should be `kept`, as Esc and Back close it
 * (see modal.js).
 * @param {string} title
 * @param {Child[]} content
 */
export function openDialog(title, ...content) {
  const close = () => dialog.close();
  const onclose = () => dialog.remove();
  const top = h("header", "", h("h2", "", title), iconButton("close", t("close"), close));
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { class: "titled", "aria-label": title, onclose }, top, ...content);
  document.body.appendChild(dialog).showModal();
  return dialog;
}

/**
 * Asks before something that cannot be taken back.
 * @param {string} verb  The title, and the label of the button that agrees.
 * @param {Child} consequence
 * @returns {Promise<boolean>}
 */
export function confirmed(verb, consequence) {
  const no = h("button", { class: "button", autofocus: true, onclick: () => dialog.close() }, t("back"));
  const yes = h("button", { class: "button danger", onclick: () => dialog.close("yes") }, verb);
  const dialog = openDialog(verb, h("div", "fields", h("p", "verbatim", consequence), h("div", "buttons", no, yes)));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}
