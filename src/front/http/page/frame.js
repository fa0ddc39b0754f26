// The navigation, and the person's choices of theme and language.

/** @import { Session } from "./types/talks.js" */
import { logOut } from "./api.js";
import { h, painter } from "./dom.js";
import { icon } from "./icons.js";
import { badge, iconButton } from "./parts.js";
import { here } from "./places.js";
import { language, t } from "./i18n.js";

const TABS = /** @type {const} */ (["talks", "tasks", "graph", "usage", "status"]);
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemIsDark.matches ? "dark" : "light");

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? systemTheme();
}

systemIsDark.addEventListener("change", applyTheme);

/** Choosing the system's theme goes back to following the system. */
function switchTheme() {
  const other = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  if (other === systemTheme()) localStorage.removeItem("theme");
  else localStorage.setItem("theme", other);
  applyTheme();
}

function switchLanguage() {
  localStorage.setItem("language", language === "zh" ? "en" : "zh");
  location.reload();
}

export function preferences() {
  const leave = iconButton("leave", t("log_out"), logOut);
  const words = h(
    "button",
    { class: "icon-button letters", title: t("other_language"), onclick: switchLanguage },
    language === "zh" ? "EN" : "中",
  );
  return h("div", "preferences", words, iconButton("theme", t("switch_theme"), switchTheme), leave);
}

/** A talk between two sessions is listed under both, and counts once. @param {Session[]} crew */
function unreadIn(crew) {
  const counts = crew.flatMap(({ id, talks }) =>
    talks.map(({ peer, unread }) => /** @type {const} */ ([[`s${id}`, peer].sort().join(), unread])),
  );
  return [...new Map(counts).values()].reduce((sum, count) => sum + count, 0);
}

export function navigation() {
  const [tabs, offline] = [
    h("div", "tabs"),
    h("div", { class: "offline", role: "status", hidden: true }, t("reconnecting")),
  ];
  const paint = painter(tabs, (/** @type {{ current: string, unread: number }} */ { current, unread }) =>
    TABS.map((tab) => {
      const attributes = { href: tab === "talks" ? "#/" : `#/${tab}`, "aria-current": tab === current && "page" };
      return h("a", attributes, icon(tab), h("span", "", t(tab)), tab === "talks" && badge(unread));
    }),
  );
  return {
    node: h(
      "nav",
      { class: "rail", "aria-label": t("navigation") },
      h("img", { class: "logo", src: new URL("icon.svg", import.meta.url).href, alt: "wecrew" }),
      tabs,
      preferences(),
      offline,
    ),
    update(/** @type {Session[]} */ crew) {
      const [[place], unread] = [here(), unreadIn(crew)];
      paint({
        current: ["task", "ticket"].includes(place) ? "tasks" : (TABS.find((tab) => tab === place) ?? "talks"),
        unread,
      });
      document.title = unread ? `(${unread}) wecrew` : "wecrew";
    },
    showLink(/** @type {boolean} */ isConnected) {
      offline.hidden = isConnected;
    },
  };
}
