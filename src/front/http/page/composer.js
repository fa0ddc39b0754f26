// The box in which the owner writes to a session.

/** @import { Session } from "./types/talks.js" */
import { api } from "./api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { attempt } from "./parts.js";
import { t } from "./i18n.js";

/** What has been typed to each session and not sent. @type {Map<number, string>} */
const unsent = new Map();
const hasKeyboard = matchMedia("(hover: hover)");

/** @param {Session} session @param {string} peer  Empty before its first talk. @param {() => void} onSent */
export function composer({ id, name }, peer, onSent) {
  const fit = () => {
    unsent.set(id, field.value);
    button.disabled = !field.value.trim();
    field.style.height = "";
    if (field.value && field.isConnected) field.style.height = `${field.scrollHeight}px`;
  };
  const send = async () => {
    const text = field.value;
    if (!text.trim()) return;
    await api(`sessions/${id}/talks/${peer || `s${id}`}`, { text });
    field.value = field.value.replace(text, "");
    fit();
    onSent();
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    // Enter also confirms an input method's candidate, which Safari tells only by this code.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229 || !hasKeyboard.matches)
      return;
    event.preventDefault();
    attempt(button, send);
  };
  const placeholder = t("write_to", name);
  const field = h(
    "textarea",
    { rows: 1, placeholder, "aria-label": placeholder, oninput: fit, onkeydown },
    unsent.get(id),
  );
  const button = h(
    "button",
    { class: "send", "aria-label": t("send"), onclick: () => attempt(button, send) },
    icon("send"),
  );
  fit();
  return h("div", "composer", h("div", "box", field, button));
}
