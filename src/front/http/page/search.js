// Finds sessions and messages as the person types.

/** @import { Found, LineHit, Marked, SessionHit } from "./types/search.js" */
import { Refusal, api } from "./api.js";
import { h } from "./dom.js";
import { kept } from "./drafts.js";
import { lately } from "./format.js";
import { icon } from "./icons.js";
import { oneAtATime } from "./live.js";
import { attempt, iconButton, pill } from "./parts.js";
import { asParty, avatar, nameOf } from "./party.js";
import { sessionAt, spotAt } from "./places.js";
import { t } from "./i18n.js";

/** The daemon reads no more of a query than this. */
const LONGEST_QUERY = 200;

export function openSearch() {
  if (document.querySelector("dialog.search")) return;
  const [results, hint] = [h("div", "results"), h("p", { class: "hint", role: "status" })];
  const rows = () => /** @type {HTMLElement[]} */ ([...results.querySelectorAll(".hit")]);
  const choose = (/** @type {Element | undefined} */ wanted) => {
    for (const row of rows()) row.classList.toggle("is-chosen", row === wanted);
    wanted?.scrollIntoView({ block: "nearest" });
  };

  /**
   * Returns a row that gives way to the next part of its list.
   * @param {string} label @param {Record<string, string>} query
   * @param {(found: Found, q: string) => HTMLElement[]} draw
   */
  const more = (label, query, draw) => {
    const load = async () => {
      const next = draw(await api(`search?${new URLSearchParams(query)}`), query.q);
      if (!button.isConnected) return;
      const hadFocus = document.activeElement === button;
      button.replaceWith(...next);
      choose(next[0]);
      if (hadFocus) (next[0] ?? field).focus();
    };
    const button = h("button", { class: "hit more", onclick: () => attempt(button, load) }, label);
    return button;
  };

  /** @type {(found: Found, q: string) => HTMLElement[]} */
  const sessionRows = ({ sessions }, q) => {
    if (!sessions) return [];
    const left = sessions.total - sessions.page * sessions.size;
    const rest = left > 0 ? [more(t("more_sessions", left), { q, page: `${sessions.page + 1}` }, sessionRows)] : [];
    return [...sessions.items.map(sessionRow), ...rest];
  };

  /** @type {(found: Found, q: string) => HTMLElement[]} */
  const lineRows = ({ lines, earlier }, q) => [
    ...lines.map(lineRow),
    ...(earlier === null ? [] : [more(t("earlier_matches"), { q, before: `${earlier}` }, lineRows)]),
  ];

  const look = oneAtATime(async () => {
    const q = field.value.trim();
    const group = (/** @type {string} */ title, /** @type {HTMLElement[]} */ hits) =>
      hits.length ? [h("h2", "", title), ...hits] : [];
    try {
      /** @type {Found | undefined} */
      const found = q ? await api(`search?${new URLSearchParams({ q })}`) : undefined;
      const all = found ? [group(t("talks"), sessionRows(found, q)), group(t("messages"), lineRows(found, q))] : [];
      results.replaceChildren(...all.flat());
      hint.textContent = rows().length ? "" : t(q ? "nothing_found" : "search_hint");
      results.scrollTop = 0;
      choose(rows()[0]);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      results.replaceChildren();
      hint.textContent = error.message;
    }
  });
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const [all, step] = [rows(), { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key]];
    const at = all.findIndex((row) => row.classList.contains("is-chosen"));
    if (step === undefined || event.isComposing || event.keyCode === 229 || at < 0) return;
    event.preventDefault();
    if (step) choose(all[(at + step + all.length) % all.length]);
    else all[at].click();
  };
  const oninput = (/** @type {InputEvent} */ event) => event.isComposing || look();
  const words = { placeholder: t("search_for"), "aria-label": t("search"), maxlength: LONGEST_QUERY };
  const field = kept("search", h("input", { ...words, oninput, oncompositionend: look, onkeydown }));

  const close = () => dialog.close();
  const onclick = (/** @type {Event} */ { target }) => {
    const link = target instanceof Element ? target.closest("a") : null;
    if (link || target === dialog) close();
    // A browser tells nobody of a link to where it already is, but the talk may have been scrolled away since.
    if (link?.hash === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  };
  const onclose = () => {
    removeEventListener("hashchange", close);
    dialog.remove();
  };
  const top = h("div", "field", icon("search"), field, iconButton("close", t("close"), close));
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { class: "search", "aria-label": t("search"), onclick, onclose }, top, results, hint);
  addEventListener("hashchange", close);
  document.body.appendChild(dialog).showModal();
  field.select();
  look();
}

/** @param {Marked} pieces */
const marked = (pieces) => pieces.map((piece, at) => (at % 2 ? h("mark", "", piece) : piece));

/** @param {SessionHit} hit */
function sessionRow({ id, name, role, is_closed }) {
  const face = avatar(asParty({ id, name: name.join("").slice(".".length) }), is_closed ? "closed" : undefined);
  const words = h("span", "grows", h("span", "name", marked(name)), h("span", "faint", marked(role)));
  return h("a", { class: "hit", href: sessionAt(id) }, face, words, is_closed && pill("", t("session_closed")));
}

/** @param {LineHit} hit */
function lineRow({ spot, at, between, snippet }) {
  const where = h("small", "", h("span", "name", between.map(nameOf).join(" · ")), h("time", "", lately(at)));
  const words = h("span", "words", where, h("span", "snippet", marked(snippet)));
  return h("a", { class: "hit", href: spotAt(spot) }, avatar(between[0]), words);
}
