// What an agent asks leave for, and the controls with which the owner answers it.

/** @import { Question } from "./types/talks.js" */
import { api, linkToken } from "./api.js";
import { h } from "./dom.js";
import { attempt, form } from "./parts.js";
import { t } from "./i18n.js";

/** @param {string} triggers  All that causes the question. @param {string | null} call  The whole, if it has more. */
export const askedAbout = (triggers, call) => [
  h("pre", "verbatim triggers", triggers),
  call !== null && h("p", "faint", t("whole_call")),
  call !== null && h("pre", "verbatim whole-call", call),
];

/** @param {Question} question */
export function choices({ question, open, options, several, takes_words, approval }) {
  if (!open || linkToken) return undefined;
  const path = `questions/${question}`;
  const button = (/** @type {string} */ option, /** @type {number} */ at) => {
    const onclick = () => attempt(node, () => api(path, { options: [at] }));
    return h("button", { class: `button ${at === 0 && approval !== null ? "primary" : ""}`, onclick }, option);
  };
  const box = (/** @type {string} */ option, /** @type {number} */ at) =>
    h("label", "button", h("input", { type: "checkbox", name: at, "data-key": `option-${question}-${at}` }), option);
  const send = () => h("button", "button", t("send"));
  const picks = several
    ? form("buttons", (ticked) => api(path, { options: Object.keys(ticked).map(Number) }), options.map(box), send())
    : h("div", "buttons", options.map(button));
  const placeholder = t(approval === null ? "own_words" : "refuse_because");
  const field = h("input", {
    name: "text",
    required: true,
    autocomplete: "off",
    placeholder,
    "aria-label": placeholder,
    "data-key": `words-${question}`,
  });
  const node = h(
    "div",
    "choices",
    options.length > 0 && picks,
    takes_words && form("inline", (words) => api(path, words), field, send()),
  );
  return node;
}
