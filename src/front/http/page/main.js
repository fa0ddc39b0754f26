// Starts the page, and shows the view that its address names.

/** @import { View, Views } from "./types/common.js" */
/** @import { Session } from "./types/talks.js" */
import { Refusal, api, linkToken, logOut, takeKey } from "./api.js";
import { detailViews, sharedPage } from "./details.js";
import { h } from "./dom.js";
import { applyTheme, navigation } from "./frame.js";
import { graphPage } from "./graph.js";
import { heldViews } from "./held.js";
import { libraryViews } from "./library.js";
import { follow, oneAtATime } from "./live.js";
import { memoryViews } from "./memory.js";
import { notice } from "./parts.js";
import { here } from "./places.js";
import { scheduleViews } from "./schedules.js";
import { openSearch } from "./search.js";
import { talksView } from "./session.js";
import { statusViews } from "./status.js";
import { taskViews } from "./tasks.js";
import { uncommittedViews } from "./uncommitted.js";
import { usageViews } from "./usage.js";
import { t } from "./i18n.js";

/** @type {Session[]} */
let crew = [];
/** @type {View} */
let view;
let poll = 0;
const stage = h("div", "stage");
const nav = linkToken ? undefined : navigation();
const talks = talksView(() => crew);

/** @returns {View} */
function viewHere() {
  const [place, ...rest] = here();
  const id = Number(rest[0]);
  if (linkToken) return sharedPage(place === "call" ? id : undefined);
  /** @type {Views} */
  const views = {
    ...detailViews,
    ...heldViews,
    ...libraryViews,
    ...memoryViews,
    ...scheduleViews,
    ...statusViews,
    ...taskViews,
    ...uncommittedViews,
    ...usageViews,
    graph: () => graphPage(() => crew),
  };
  return Object.hasOwn(views, place) ? views[place](...rest) : talks;
}

const refresh = oneAtATime(async () => {
  const shown = view;
  try {
    if (nav) nav.update((crew = await api("crew").catch(noteLostKey)));
    await shown.refresh();
    if (view === shown && stage.firstChild !== shown.node) stage.replaceChildren(shown.node);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // While the daemon is away, what is on the screen stays.
    const isPassing = error.status === 0 || error.status > 500;
    if (view === shown && !(isPassing && shown.node.isConnected))
      stage.replaceChildren(notice("search", t("cannot_show"), h("p", "", error.message)));
  }
});

/** The owner may always list the sessions, so this refusal means a cookie without its key. @param {unknown} error */
function noteLostKey(error) {
  if (error instanceof Refusal && error.status === 403) {
    showDoor();
    document.querySelector(".empty")?.append(h("button", { class: "button", onclick: logOut }, t("log_out")));
  }
  return Promise.reject(error);
}

function go() {
  view = viewHere();
  // A talk has to be on the screen in order to scroll.
  if (view === talks && !talks.node.isConnected) stage.replaceChildren(talks.node);
  clearInterval(poll);
  if (view.pollMillis) poll = window.setInterval(() => document.hidden || refresh(), view.pollMillis);
  refresh();
}

function showDoor() {
  clearInterval(poll);
  const door = linkToken
    ? notice("clock", t("link_ended"), h("p", "", t("link_ended_hint")))
    : notice("lock", t("log_in"), h("p", "", t("log_in_hint"), h("code", "command", "wecrew web")));
  document.body.replaceChildren(door);
}

applyTheme();
await takeKey();
document.body.append(h("div", "app", nav?.node, stage));
addEventListener("loggedout", showDoor);
addEventListener("hashchange", go);
go();
if (nav) {
  follow(refresh, nav.showLink);
  // Another tab has logged in or out, or cleared the storage.
  addEventListener("storage", ({ key }) => {
    if (key !== null && key !== "key") return;
    if (localStorage.getItem("key")) location.reload();
    else showDoor();
  });
  addEventListener("keydown", (event) => {
    if (event.key?.toLowerCase() !== "k" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    openSearch();
  });
}
