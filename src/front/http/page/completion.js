// Completes slash commands and `.names` as they are typed.

/** @import { Session } from "./types/talks.js" */
import { api } from "./api.js";
import { h } from "./dom.js";
import { t } from "./i18n.js";

/** @typedef {{ word: string, help: string }} Candidate */

/** It is fetched when a slash is first typed. @type {{ names: string[], help: string }[] | undefined} */
let commands;

/** A word counts at the start of a message, and a command also after a `.name`. Phones type these marks full-width. */
const WORD = /^(?:[.。][^\s.。]+\s+(?=[/／]))?([/／.。][^\s/／.。]*)$/;

const fold = (/** @type {string} */ text) => text.replace("。", ".").normalize("NFKC").toLowerCase();

/** @param {string} typed @param {Session[]} crew @returns {Candidate[]} */
function candidates(typed, crew) {
  const isMeant = (/** @type {string} */ word) => fold(word).startsWith(typed);
  const found = typed.startsWith("/")
    ? (commands ?? []).flatMap(({ names, help }) => {
        const words = names.map((name) => `/${name}`).filter(isMeant);
        const word = words.includes(typed) ? typed : words[0];
        return word ? { word, help: help.replace(/^\/\S+ /, "").replaceAll(`\n/${names[0]} `, "\n") } : [];
      })
    : crew
        .filter(({ name, state, belongs_to }) => state !== "closed" && !belongs_to && isMeant(`.${name}`))
        .map(({ name, role }) => ({ word: `.${name}`, help: role }));
  // The nearest comes first. A bare mark lists all in their own order.
  return typed.length > 1 ? found.sort((a, b) => a.word.length - b.word.length) : found;
}

/** @param {HTMLTextAreaElement} field @param {() => Session[]} crew */
export function completion(field, crew) {
  const node = h("div", {
    class: "completions",
    id: "completions",
    role: "listbox",
    tabindex: 0,
    "aria-label": t("completions"),
    hidden: true,
    // The field keeps the focus, and a phone its keyboard.
    onmousedown: (/** @type {Event} */ event) => event.preventDefault(),
  });
  /** @type {Candidate[]} */
  let listed = [];
  let chosen = 0;
  const typed = () => field.value.match(WORD)?.[1] ?? "";

  const show = (/** @type {Candidate[]} */ some, at = 0) => {
    [listed, chosen, node.hidden] = [some, at, some.length === 0];
    const option = (/** @type {Candidate} */ { word, help }, /** @type {number} */ row) =>
      h(
        "div",
        { role: "option", id: `completion-${row}`, "aria-selected": String(row === at), onclick: () => pick(word) },
        h("b", "", word),
        h("span", "", help),
      );
    node.replaceChildren(...some.map(option));
    node.children[at]?.scrollIntoView({ block: "nearest" });
    if (node.hidden) field.removeAttribute("aria-activedescendant");
    else field.setAttribute("aria-activedescendant", `completion-${at}`);
  };
  const update = () => show(typed() ? candidates(fold(typed()), crew()) : []);
  const pick = (/** @type {string} */ word) => {
    field.value = `${field.value.slice(0, -typed().length)}${word} `;
    field.dispatchEvent(new Event("input"));
    field.focus();
  };

  field.setAttribute("aria-autocomplete", "list");
  field.setAttribute("aria-controls", node.id);
  field.addEventListener("blur", () => show([]));
  field.addEventListener("input", async () => {
    update();
    if (commands || !fold(typed()).startsWith("/")) return;
    // Without the list, commands can still be typed in full.
    commands = await api("commands").catch(() => undefined);
    if (document.activeElement === field) update();
  });

  return {
    node,
    /** Handles a key that is meant for the list, and returns whether it was. @param {KeyboardEvent} event */
    takes(event) {
      if (listed.length === 0 || event.shiftKey) return false;
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      const isWhole = fold(listed[chosen].word) === fold(typed());
      if (step) show(listed, (chosen + step + listed.length) % listed.length);
      else if (event.key === "Escape") show([]);
      else if (event.key === "Tab" || (event.key === "Enter" && !isWhole)) pick(listed[chosen].word);
      else return false;
      event.preventDefault();
      return true;
    },
  };
}
