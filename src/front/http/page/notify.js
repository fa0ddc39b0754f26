// Shows a browser notification for each new thing that waits for the person.

import { Refusal, api } from "./api.js";
import { t } from "./i18n.js";
import { here } from "./places.js";
import { gistOf, headline, placeOf } from "./matter.js";

const FOLDER = "/page/latest/app/";
/** When more than this many come at once, one notification stands for them all. */
const MOST_AT_ONCE = 5;
const SUMMARY = "summary";

/** A browser has notifications only on HTTPS or loopback, and an iPhone only in an app on its home screen. */
const isSupported = "Notification" in window && "serviceWorker" in navigator;

export function notifying() {
  if (!isSupported) return "unsupported";
  if (Notification.permission === "denied") return "blocked";
  return Notification.permission === "granted" && localStorage.getItem("notify") ? "on" : "off";
}

/** Returns the service worker's registration, once the worker can show notifications. */
async function registration() {
  const found =
    (await navigator.serviceWorker.getRegistration(FOLDER)) ??
    (await navigator.serviceWorker.register(`${FOLDER}worker.js`));
  const starting = found.installing ?? found.waiting;
  while (!found.active && starting && starting.state !== "redundant") {
    await new Promise((resolve) => starting.addEventListener("statechange", resolve, { once: true }));
  }
  return found;
}

/** Asks the person's leave, which a browser allows only right after a click. Returns false if the worker cannot start. */
export async function startNotifying() {
  if ((await Notification.requestPermission()) !== "granted") return true;
  const isReady = await registration().then(Boolean, () => false);
  if (isReady) localStorage.setItem("notify", "on");
  return isReady;
}

export async function stopNotifying() {
  localStorage.removeItem("notify");
  const found = isSupported ? await navigator.serviceWorker.getRegistration(FOLDER).catch(() => undefined) : undefined;
  for (const shown of (await found?.getNotifications()) ?? []) shown.close();
}

let isFirstNews = true;
/** Updates run one after another, as a browser may lose track of a notification that is listed while it is being shown. */
let lastUpdate = Promise.resolve();

/**
 * Announces the keys that no tab has seen yet, and takes back the notifications of those that no longer wait.
 * @param {string[]} keys  Of all that waits now.
 */
export async function announce(keys) {
  const seen = new Set(localStorage.getItem("announced")?.split("\n"));
  localStorage.setItem("announced", keys.join("\n"));
  // Whoever has just opened the page, or is looking at the list, needs no telling.
  const isLooking = !document.hidden && (isFirstNews || (document.hasFocus() && here()[0] === "waiting"));
  isFirstNews = false;
  if (notifying() !== "on") return;
  const update = () => updateNotifications(isLooking ? [] : keys.filter((key) => !seen.has(key)), keys.length);
  await (lastUpdate = lastUpdate.then(update, update));
}

/** @param {string[]} fresh  The keys to announce. @param {number} total */
async function updateNotifications(fresh, total) {
  const worker = await registration();
  const show = (/** @type {string} */ tag, /** @type {string} */ title, body = "", data = "#/waiting") =>
    worker.showNotification(title, { tag, body, data, icon: `${FOLDER}icon-192.png` });
  if (fresh.length > MOST_AT_ONCE) await show(SUMMARY, t("waiting_count", total));
  for (const key of fresh.length > MOST_AT_ONCE ? [] : fresh) {
    const item = await api(`waiting/${encodeURIComponent(key)}`).catch((error) => error);
    if (!(item instanceof Error)) await show(key, headline(item), gistOf(item), placeOf(item));
    else if (!(item instanceof Refusal && item.status === 404)) await show(key, t("waiting_count", total));
  }
  // More news may have come meanwhile.
  const [standing, waiting] = [await worker.getNotifications(), localStorage.getItem("announced") ?? ""];
  for (const shown of standing) {
    if (shown.tag === SUMMARY ? !waiting : !waiting.split("\n").includes(shown.tag)) shown.close();
  }
}

/** Goes where a notification leads when the service worker says that it was clicked. */
export function followClicks() {
  if (!isSupported) return;
  navigator.serviceWorker.onmessage = ({ data }) => (location.hash = data.place);
}
