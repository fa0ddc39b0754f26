// Makes every modal dialog close on Back, and give the focus back when it closes.
//
// While one is open, the history has a spare entry for Back to use up. A dialog that closes in another way leaves the
// entry, as going back would race with a link that is being followed. Back then passes over it.

import { bookmark, isFocusIn } from "./focus.js";
import { placeToasts } from "./toast.js";

const openDialogs = () => /** @type {HTMLDialogElement[]} */ ([...document.querySelectorAll("dialog[open]")]);

/** The address of the present entry, if that is a spare one. @type {string | undefined} */
let spare;

function noteEntry() {
  spare = history.state?.isSpare ? location.href : undefined;
}

function keepSpareEntry() {
  if (openDialogs().length > 0 && !history.state?.isSpare) history.pushState({ isSpare: true }, "");
  noteEntry();
}

function onTravel() {
  const [hasLeftSpare, top] = [spare === location.href && !history.state?.isSpare, openDialogs().at(-1)];
  noteEntry();
  if (!hasLeftSpare) for (const dialog of openDialogs()) dialog.close();
  else if (top) top.close();
  else history.back();
}

/** @param {FocusEvent} event */
function noteOpener({ target, relatedTarget: opener }) {
  const dialog = target instanceof Element && target.closest("dialog");
  if (!dialog || !(opener instanceof Element) || dialog.contains(opener) || entered.has(dialog)) return;
  entered.add(dialog);
  const goBack = bookmark(opener, document.body);
  // The browser does this by itself, unless the opener has been drawn afresh meanwhile.
  dialog.addEventListener("close", () => isFocusIn("body *") || goBack(), { once: true });
}

/** @type {WeakSet<Element>} */
const entered = new WeakSet();

export function watchDialogs() {
  const onToggle = (/** @type {MutationRecord[]} */ changes) => {
    if (!changes.some(({ target }) => target instanceof HTMLDialogElement)) return;
    keepSpareEntry();
    placeToasts();
  };
  new MutationObserver(onToggle).observe(document.body, { subtree: true, attributeFilter: ["open"] });
  addEventListener("popstate", onTravel);
  addEventListener("focusin", noteOpener);
  noteEntry();
}
