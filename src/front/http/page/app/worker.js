// The service worker. It is there only for notifications, which Android shows in no other way, and it stores nothing.

/** The browser's types and a worker's cannot be checked together. @type {any} */
const worker = self;

/** Shows a place in a tab that has the page open, or else in a new one. @param {string} place  Such as `#/waiting`. */
async function lead(place) {
  /** @type {any[]} */
  const tabs = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  const tab = tabs.find(({ url }) => new URL(url).pathname === "/");
  if (!tab) return worker.clients.openWindow(`/${place}`);
  tab.postMessage({ place });
  return tab.focus();
}

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("notificationclick", (/** @type {any} */ event) => {
  event.notification.close();
  event.waitUntil(lead(event.notification.data));
});
