// The navigation, with its counts, and the warning that what is shown is out of date.

import { confirmed, openDialog } from "./dialog.js";
import { h, painter } from "./dom.js";
import { focusContent } from "./focus.js";
import { moment } from "./format.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { logOut } from "./login.js";
import { badge } from "./parts.js";
import { here } from "./places.js";
import { languageChoice, themeChoice } from "./preferences.js";

/** The places in the navigation, each with its icon. */
const TABS = /** @type {const} */ ({
  talks: "talks",
  waiting: "bell",
  tasks: "tasks",
  status: "status",
  library: "book",
  schedules: "clock",
  memory: "note",
  graph: "graph",
  usage: "usage",
});
/** @typedef {keyof typeof TABS} Tab */
const PLACES = /** @type {Tab[]} */ (Object.keys(TABS));
/** The tab of each address whose first word is not a tab's name. @type {Map<string, Tab>} */
const WITHIN = new Map([
  ["task", "tasks"],
  ["ticket", "tasks"],
  ["held", "status"],
]);
/** A phone and a low window have room for only the first few tabs. The others are under More. */
const isCramped = matchMedia("(max-width: 760px), (max-height: 660px)");
const shownTabs = () => (isCramped.matches ? 4 : PLACES.length);

const tabHere = () => WITHIN.get(here()[0]) ?? PLACES.find((tab) => tab === here()[0]) ?? "talks";

/** @param {Tab} tab @param {number} [count] */
function tabLink(tab, count = 0) {
  const attributes = { href: tab === "talks" ? "#/" : `#/${tab}`, "aria-current": tab === tabHere() && "page" };
  return h("a", attributes, icon(TABS[tab]), h("span", "", t(`tab_${tab}`)), badge(count));
}

function openMore() {
  const others = PLACES.slice(shownTabs()).map((tab) => tabLink(tab));
  const leave = async () => (await confirmed(t("log_out"), t("log_out_warning"))) && logOut();
  const dialog = openDialog(
    t(others.length ? "tab_more" : "tab_settings"),
    h(
      "div",
      "fields",
      others.length > 0 && h("div", { class: "places", onclick: () => dialog.close() }, others),
      languageChoice(),
      themeChoice(),
      h("button", { class: "button", onclick: leave }, icon("leave"), t("log_out")),
    ),
  );
  dialog.classList.add("more");
}

export function navigation() {
  const tabs = h("div", "tabs");
  /** @type {Partial<Record<Tab, number>>} */
  const counts = {};
  const paint = painter(tabs, (/** @type {[Tab, number, typeof counts]} */ [current, room]) => {
    const attributes = {
      onclick: openMore,
      "aria-haspopup": "dialog",
      "aria-current": PLACES.indexOf(current) >= room && "true",
      "data-key": "more",
    };
    const label = t(room < PLACES.length ? "tab_more" : "tab_settings");
    return [
      ...PLACES.slice(0, room).map((tab) => tabLink(tab, counts[tab])),
      h("button", attributes, icon("more"), h("span", "", label)),
    ];
  });
  /** Draws the tabs and the window's title for the present address. @param {typeof counts} [changed] */
  function update(changed) {
    Object.assign(counts, changed);
    paint([tabHere(), shownTabs(), counts]);
    const mark = counts.waiting ? `(${counts.waiting}) ` : counts.talks ? "• " : "";
    document.title = `${mark}${t(`tab_${tabHere()}`)} · wecrew`;
  }
  isCramped.addEventListener("change", () => update());
  const node = h(
    "nav",
    { class: "rail", "aria-label": t("navigation") },
    h("button", { class: "button skip", onclick: focusContent }, t("skip_to_content")),
    h("img", { class: "logo", src: new URL("icon.svg", import.meta.url).href, alt: "wecrew" }),
    tabs,
  );
  return { node, update };
}

/** @param {() => void} retry */
export function staleWarning(retry) {
  const node = h("div", { class: "offline", role: "status" });
  const paint = painter(node, (/** @type {number | null} */ since) =>
    since === null
      ? []
      : [
          h("span", "", since ? t("out_of_date", moment(since)) : t("reconnecting")),
          h("button", { class: "button small", onclick: retry }, t("try_now")),
        ],
  );
  /** @param {number | null} since  When what is shown was loaded, or zero if nothing was. Null if it is up to date. */
  function show(since) {
    paint(since);
    document.body.classList.toggle("is-stale", since !== null);
  }
  return { node, show };
}
