// Draws what an agent asks, with the controls that answer it or the answer that it got.

/** @import { Question } from "./types/talks.js" */
import { api, linkToken } from "./api.js";
import { confirmed } from "./dialog.js";
import { h } from "./dom.js";
import { keepDraft, kept } from "./drafts.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { ownTalkAt } from "./own-talk.js";
import { attempt, form, toast } from "./parts.js";
import { nameOf } from "./party.js";

/** The option that a reason goes with. */
const REFUSAL = 1;

/** @param {string} triggers  All that causes the question. @param {string | null} call  The whole, if it has more. */
export const askedAbout = (triggers, call) => [
  h("pre", "verbatim triggers", triggers),
  call !== null && h("p", "faint", t("whole_call")),
  call !== null && h("pre", { class: "verbatim whole-call", tabindex: 0 }, call),
];

/** @param {Question} question */
export function choices(question) {
  if (!question.open) return outcome(question);
  return linkToken ? undefined : controls(question);
}

/** @param {number} at @param {string} option */
const numbered = (at, option) => [h("span", "number", String(at + 1)), h("span", "", option)];

/** @param {Question} question */
function controls({ question, options, several, words, approval }) {
  const key = `words-${question}`;
  const answer = async (/** @type {object} */ given) => {
    const { text, go_to } = await api(`questions/${question}`, given);
    keepDraft(key, null);
    if (text) toast(text);
    if (go_to !== null) location.hash = ownTalkAt(go_to);
  };
  const pick = async (/** @type {number[]} */ picked) => {
    // A redraw keeps the field that was on the screen, which need not be the one made here.
    const text = /** @type {HTMLInputElement | null} */ (node.querySelector("[name=text]"))?.value.trim();
    if (text && words === "answer") return answer({ text: [...picked.map((at) => options[at]), text].join("\n") });
    if (text && picked[0] === REFUSAL) return answer({ text });
    if (text && !(await confirmed(t("send_without_words"), t("words_are_left_out", text)))) return undefined;
    return answer({ options: picked });
  };
  const button = (/** @type {string} */ option, /** @type {number} */ at) =>
    h(
      "button",
      {
        class: `button ${at === 0 && approval !== null ? "primary" : ""}`,
        "data-key": `option-${question}-${at}`,
        onclick: () => attempt(node, () => pick([at])),
      },
      numbered(at, option),
    );
  const box = (/** @type {string} */ option, /** @type {number} */ at) =>
    h("label", "button", h("input", { type: "checkbox", name: at, "data-key": `option-${question}-${at}` }), option);
  const send = h("button", "button", t("send"));
  const placeholder = words === "reason" ? t("reason_for", options[REFUSAL]) : t("own_words");
  const attributes = { name: "text", required: !several, autocomplete: "off", placeholder, "aria-label": placeholder };
  const field = words && kept(key, h("input", attributes));
  const ticked = (/** @type {Record<string, string>} */ fields) =>
    pick(Object.keys(fields).flatMap((name) => (name === "text" ? [] : Number(name))));
  /** @type {HTMLElement} */
  const node = h(
    "div",
    { class: "choices", "data-question": question, "data-key": `question-${question}` },
    several
      ? form("fields", ticked, h("div", "buttons", options.map(box)), h("div", "inline", field, send))
      : [options.length > 0 && h("div", "buttons", options.map(button)), field && form("inline", answer, field, send)],
  );
  return node;
}

/** Draws the options of a closed question, which of them was taken, and by whom. @param {Question} question */
function outcome({ options, answer, answered_by, words, approval, outcome: decision, has_lapsed }) {
  const by = answered_by && h("small", "", nameOf(answered_by));
  if (approval !== null) return h("p", "outcome verbatim", decision, by);
  const text = answer && "text" in answer ? answer.text : "";
  const taken = !answer ? [] : "option" in answer ? [answer.option] : "options" in answer ? answer.options : [];
  if (text && words === "reason") taken.push(REFUSAL);
  const row = (/** @type {string} */ option, /** @type {number} */ at) =>
    taken.includes(at)
      ? h("li", "is-taken", numbered(at, option), icon("check"), h("span", "unseen", t("chosen")))
      : h("li", "", numbered(at, option));
  return h(
    "div",
    "answered",
    options.length > 0 && h("ol", "", options.map(row)),
    h("p", "outcome verbatim", text || t(answer ? "answered" : has_lapsed ? "question_lapsed" : "question_closed"), by),
  );
}
