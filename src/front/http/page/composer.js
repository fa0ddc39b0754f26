// The box in which the owner writes to a session: words, commands and files.

/** @import { Session } from "./types/talks.js" */
import { Refusal, api } from "./api.js";
import { completion } from "./completion.js";
import { h } from "./dom.js";
import { draftOf, keepDraft, kept } from "./drafts.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { ownTalkAt } from "./own-talk.js";
import { attempt, iconButton } from "./parts.js";
import { uploadTray } from "./uploads.js";

const hasKeyboard = matchMedia("(hover: hover)");

/**
 * Sends a message, and shows the talk in which it is answered. Until the daemon has said that it has the message, the
 * same content keeps the same id, so that sending it again never runs it twice.
 * @param {number} session
 * @param {string} text
 * @param {object[]} [files]
 * @param {() => void} [onTaken]
 */
export async function say(session, text, files = [], onTaken) {
  const [key, content] = [`unconfirmed:${session}`, JSON.stringify([text, files])];
  const earlier = JSON.parse(draftOf(key) ?? "{}");
  const id = earlier.content === content ? earlier.id : crypto.getRandomValues(new Uint32Array(3)).join("-");
  keepDraft(key, JSON.stringify({ id, content }));
  const seen = [...document.querySelectorAll(".thread [data-question]")].map((it) =>
    Number(it.getAttribute("data-question")),
  );
  const from = location.hash;
  const { go_to } = await api(`sessions/${session}/messages`, { id, text, files, seen }).catch((error) => {
    throw error instanceof Refusal && error.isPassing ? new Refusal(error.status, t("not_confirmed")) : error;
  });
  keepDraft(key, null);
  onTaken?.();
  if (location.hash === from) location.hash = ownTalkAt(go_to ?? session);
}

/**
 * @param {Session} session
 * @param {() => Session[]} crew
 * @param {() => void} onSent
 */
export function composer({ id, name }, crew, onSent) {
  const key = `message:${id}`;
  const fit = () => {
    button.disabled = !field.value.trim() && tray.isEmpty();
    field.style.height = "";
    if (field.value && field.isConnected) field.style.height = `${field.scrollHeight}px`;
  };
  const send = async () => {
    const text = field.value;
    if (button.disabled) return;
    const files = await tray.finish();
    await say(id, text, files, () => {
      // More may have been typed meanwhile.
      field.value = field.value.replace(text, "");
      tray.forget(files);
      field.dispatchEvent(new Event("input"));
      onSent();
    });
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    // Enter also confirms an input method's candidate, which Safari tells only by this code.
    if (event.isComposing || event.keyCode === 229 || suggestions.takes(event)) return;
    if (event.key !== "Enter" || event.shiftKey || !hasKeyboard.matches) return;
    event.preventDefault();
    attempt(button, send);
  };
  const onpaste = (/** @type {ClipboardEvent} */ event) => {
    const { files = [], types = [] } = event.clipboardData ?? {};
    // Cells copied from a spreadsheet come with a picture of themselves, and are meant as text.
    if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    tray.add([...files]);
  };
  const placeholder = t("write_to", name);
  const field = kept(
    key,
    h("textarea", { rows: 1, placeholder, "aria-label": placeholder, oninput: fit, onkeydown, onpaste }),
  );
  const [suggestions, tray] = [completion(field, crew), uploadTray(id, fit)];
  const onchange = () => {
    tray.add([...(picker.files ?? [])]);
    picker.value = "";
  };
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange });
  const button = h(
    "button",
    { class: "send", "aria-label": t("send"), onclick: () => attempt(button, send) },
    icon("send"),
  );
  const attach = iconButton("clip", t("attach"), () => picker.click());
  fit();
  requestAnimationFrame(fit);
  return {
    node: h("div", "composer", suggestions.node, tray.node, h("div", "box", attach, picker, field, button)),
    field,
    attach: tray.add,
  };
}
