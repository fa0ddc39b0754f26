// Finds sessions and messages as the person types.

/** @import { Found } from "./types/search.js" */
import { Refusal, api } from "./api.js";
import { h } from "./dom.js";
import { lately } from "./format.js";
import { icon } from "./icons.js";
import { oneAtATime } from "./live.js";
import { iconButton } from "./parts.js";
import { avatar, nameOf } from "./party.js";
import { sessionAt, sessionOf, spotAt } from "./places.js";
import { t } from "./i18n.js";

export function openSearch() {
  if (document.querySelector("dialog.search")) return;
  const hint = (/** @type {string} */ text) => h("p", "hint", text);
  const results = h("div", "results", hint(t("search_hint")));
  const links = () => [...results.querySelectorAll("a")];
  const choose = (/** @type {number} */ wanted) => {
    links().forEach((link, at) => link.classList.toggle("is-chosen", at === wanted));
    links()[wanted]?.scrollIntoView({ block: "nearest" });
  };
  const look = oneAtATime(async () => {
    const query = field.value.trim();
    try {
      const rows = query ? draw(await api(`search?${new URLSearchParams({ q: query })}`), query) : [];
      results.replaceChildren(...(rows.length ? rows : [hint(t(query ? "nothing_found" : "search_hint"))]));
      choose(0);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      results.replaceChildren(hint(error.message));
    }
  });
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const at = links().findIndex((link) => link.classList.contains("is-chosen"));
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || event.isComposing || event.keyCode === 229 || at < 0) return;
    event.preventDefault();
    if (step) choose((at + step + links().length) % links().length);
    else links()[at].click();
  };
  const oninput = (/** @type {InputEvent} */ event) => event.isComposing || look();
  const field = h("input", {
    placeholder: t("search_for"),
    "aria-label": t("search"),
    oninput,
    oncompositionend: look,
    onkeydown,
  });
  const onclick = (/** @type {Event} */ { target }) => {
    if (target === dialog || (target instanceof Element && target.closest("a"))) dialog.close();
  };
  const top = h(
    "div",
    "field",
    icon("search"),
    field,
    iconButton("close", t("close"), () => dialog.close()),
  );
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { class: "search", onclick, onclose: () => dialog.remove() }, top, results);
  document.body.appendChild(dialog).showModal();
}

/** @param {Found} found @param {string} query */
function draw({ sessions, lines }, query) {
  const words = new RegExp(
    `(${query
      .split(/\s+/)
      .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"))
      .join("|")})`,
    "i",
  );
  const marked = (/** @type {string} */ text) =>
    text.split(words).map((piece, at) => (at % 2 ? h("mark", "", piece) : piece));
  const group = (/** @type {string} */ title, /** @type {HTMLElement[]} */ rows) =>
    rows.length ? [h("h2", "", title), ...rows] : [];
  const people = sessions.map((party) =>
    h("a", { href: sessionAt(sessionOf(party) ?? 0) }, avatar(party), h("span", "name", marked(nameOf(party)))),
  );
  const messages = lines.map(({ spot, at, between, snippet }) => {
    const where = h("small", "", between.map(nameOf).join(" · "), h("time", "", lately(at)));
    return h(
      "a",
      { href: spotAt(spot) },
      avatar(between[0]),
      h("span", "", where, h("span", "snippet", marked(snippet))),
    );
  });
  return [...group(t("talks"), people), ...group(t("messages"), messages)];
}
