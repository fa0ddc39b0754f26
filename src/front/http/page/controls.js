// The buttons and fields that the library, held messages, schedules and memory share.

/** @import { Child } from "./dom.js" */
import { api } from "./api.js";
import { confirmed } from "./dialog.js";
import { h } from "./dom.js";
import { clear } from "./drafts.js";
import { t } from "./i18n.js";
import { attempt, toast } from "./parts.js";

/** Asks the daemon for a change, and shows its reply. @param {string} path @param {object} body */
export async function change(path, body) {
  /** @type {{ text: string }} */
  const { text } = await api(path, body);
  if (text) toast(text);
}

/**
 * Makes a button that does its work once at a time, and keeps the focus when its view is redrawn.
 * @param {string} key
 * @param {Child} label
 * @param {() => Promise<unknown>} work
 * @param {string} [kind]
 */
export function action(key, label, work, kind = "") {
  const onclick = () => attempt(button, work);
  const button = h("button", { class: `button ${kind}`, type: "button", "data-key": key, onclick }, label);
  return button;
}

/**
 * Makes a button that says what would be lost, and does its work only if the person agrees.
 * @param {string} key
 * @param {string} verb
 * @param {string} consequence
 * @param {() => unknown} work
 */
export const drasticAction = (key, verb, consequence, work) =>
  action(key, verb, async () => (await confirmed(verb, consequence)) && work(), "danger");

/**
 * Makes a button that forgets the drafts of the form that it is in, and closes its dialog.
 * @param {() => void} [also]
 */
export function discardButton(also) {
  const button = drasticAction("discard", t("discard_draft"), t("discard_draft_hint"), () => {
    if (button.form) clear(button.form);
    also?.();
    button.closest("dialog")?.close();
  });
  return button;
}

/** Draws a list of named facts. One without a value is left out. @param {[string, Child][]} rows */
export const facts = (...rows) =>
  h(
    "dl",
    "",
    rows.flatMap(([name, value]) => (value ? [h("dt", "", name), h("dd", "", value)] : [])),
  );

/** Returns the page that a word of the address names, or else the first. @param {string} [word] */
export const pageNumber = (word) => (/^[1-9]\d{0,8}$/.test(word ?? "") ? Number(word) : 1);
