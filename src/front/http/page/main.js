// Starts the page, and shows the view that its address names.

/** @import { View, Views } from "./types/common.js" */
/** @import { Session } from "./types/talks.js" */
import { Refusal, api, doubtReads, linkToken } from "./api.js";
import { detailViews, sharedPage } from "./details.js";
import { h } from "./dom.js";
import { focusContent, isFocusIn } from "./focus.js";
import { navigation, staleWarning } from "./frame.js";
import { graphPage } from "./graph.js";
import { heldViews } from "./held.js";
import { t } from "./i18n.js";
import { libraryViews } from "./library.js";
import { follow, oneAtATime } from "./live.js";
import { loginScreen, takeKey } from "./login.js";
import { memoryViews } from "./memory.js";
import { watchDialogs } from "./modal.js";
import { announce, followClicks } from "./notify.js";
import { notice } from "./parts.js";
import { here } from "./places.js";
import { applyTheme, restoreScroll } from "./preferences.js";
import { scheduleViews } from "./schedules.js";
import { unread } from "./roster.js";
import { openSearch } from "./search.js";
import { talksView } from "./session.js";
import { statusViews } from "./status.js";
import { taskViews } from "./tasks.js";
import { placeToasts } from "./toast.js";
import { uncommittedViews } from "./uncommitted.js";
import { usageViews } from "./usage.js";
import { waitingViews } from "./waiting.js";

const RETRY_MILLIS = 2000;

/** @type {Session[]} */
let crew = [];
/** @type {View} */
let view;
/** @type {ReturnType<typeof follow> | undefined} */
let stream;
let [poll, retry] = [0, 0];
/** Whether changes are heard of, and whether the person has moved and the focus has yet to follow. */
let [isListening, hasMoved, isLoggedOut] = [true, false, false];
/** When what is shown was loaded. */
let loadedAt = 0;
const stage = h("div", "stage");
const nav = linkToken ? undefined : navigation();
const talks = talksView(() => crew);
const warning = staleWarning(() => {
  stream?.connect();
  refresh();
});

/** @returns {View} */
function viewHere() {
  const [place, ...rest] = here();
  const id = Number(rest[0]);
  if (linkToken) return sharedPage(place === "call" ? id : undefined);
  /** @type {Views} */
  const views = {
    "": () => talks,
    s: () => talks,
    graph: () => graphPage(() => crew),
    ...detailViews,
    ...heldViews,
    ...libraryViews,
    ...memoryViews,
    ...scheduleViews,
    ...statusViews,
    ...taskViews,
    ...uncommittedViews,
    ...usageViews,
    ...waitingViews,
  };
  if (Object.hasOwn(views, place)) return views[place](...rest);
  return { node: deadEnd(t("no_such_page")), refresh: async () => {} };
}

/** Says why there is nothing to show, and offers a way back. @param {string} why */
function deadEnd(why) {
  const home = linkToken || location.pathname === "/" ? "#/" : "/";
  const isHome = linkToken && !here()[0];
  const back = !isHome && h("a", { class: "button", href: home }, t(linkToken ? "back" : "to_start"));
  return notice("search", t("cannot_show"), h("p", "", why), back);
}

/** Loads a view's data, and puts it on the stage if it is still wanted. @param {View} shown */
async function load(shown) {
  if (view !== shown || isLoggedOut) return;
  const [address, wasListening] = [location.hash, isListening];
  try {
    if (nav) crew = await api("crew").catch(noteLostKey);
    nav?.update({ talks: crew.reduce((sum, session) => sum + unread(session), 0) });
    if (view === shown) await shown.refresh();
    if (view !== shown) return;
    if (stage.firstChild !== shown.node) stage.replaceChildren(shown.node);
    loadedAt = Date.now();
    if (wasListening && isListening) warning.show(null);
    restoreScroll();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (view !== shown || address !== location.hash || isLoggedOut) return;
    if (error.isPassing) {
      warning.show(loadedAt);
      clearTimeout(retry);
      retry = window.setTimeout(refresh, RETRY_MILLIS);
      // While the daemon is away, what is on the screen stays.
      if (shown.node.isConnected) return;
    } else if (wasListening && isListening) warning.show(null);
    const page = deadEnd(error.message);
    if (page.textContent !== stage.textContent) stage.replaceChildren(page);
  }
  if (hasMoved && !isFocusIn(".stage, dialog")) focusContent();
  hasMoved = false;
}

/** Each view is loaded by itself, so that a slow one does not hold up the next. @type {WeakMap<View, () => Promise<void>>} */
const loaders = new WeakMap();

function refresh() {
  const shown = view;
  const loader = loaders.get(shown) ?? oneAtATime(() => load(shown));
  loaders.set(shown, loader);
  if (!document.hidden) loader();
}

/** The owner may always list the sessions, so this refusal means a cookie without its key. @param {unknown} error */
function noteLostKey(error) {
  if (error instanceof Refusal && error.status === 403) showDoor(true);
  return Promise.reject(error);
}

function go() {
  view = viewHere();
  nav?.update();
  // A talk has to be on the screen in order to scroll.
  if (view === talks && !talks.node.isConnected) stage.replaceChildren(talks.node);
  clearInterval(poll);
  if (view.pollMillis) poll = window.setInterval(refresh, view.pollMillis);
  refresh();
}

function showDoor(hasCookie = false) {
  if (isLoggedOut) return;
  isLoggedOut = true;
  clearInterval(poll);
  stream?.stop();
  document.title = "wecrew";
  document.body.replaceChildren(
    linkToken ? notice("clock", t("link_ended"), h("p", "", t("link_ended_hint"))) : loginScreen(hasCookie),
  );
}

function listen() {
  stream = follow({
    onChange() {
      if (!isListening) doubtReads();
      isListening = true;
      refresh();
    },
    onLoss() {
      isListening = false;
      warning.show(loadedAt);
    },
    onWaiting(keys, isOwnStream) {
      nav?.update({ waiting: keys.length });
      if (isOwnStream) announce(keys).catch((error) => console.warn("no notification could be shown", error));
    },
  });
  followClicks();
  // Another tab has logged in or out, or cleared the storage.
  addEventListener("storage", ({ key }) => {
    if (key !== null && key !== "key") return;
    if (localStorage.getItem("key")) location.reload();
    else showDoor();
  });
  addEventListener("keydown", (event) => {
    if (isLoggedOut || event.key?.toLowerCase() !== "k" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    openSearch();
  });
}

function start() {
  document.body.append(warning.node, h("div", "app", nav?.node, stage));
  placeToasts();
  watchDialogs();
  addEventListener("loggedout", () => showDoor());
  addEventListener("hashchange", () => {
    hasMoved = true;
    if (!isLoggedOut) go();
  });
  document.addEventListener("visibilitychange", refresh);
  go();
  if (nav) listen();
}

applyTheme();
await takeKey();
if (linkToken || location.pathname === "/") start();
else document.body.append(deadEnd(t("no_such_page")));
