// Talks to the daemon.

import { t } from "./words.js";

/** Of a read-only link, if that is how the page was opened. */
export const linkToken = location.pathname.match(/^\/shared\/([\w-]+)/)?.[1];

export class Refusal extends Error {
  /**
   * @param {number} status  Zero when the daemon could not be reached.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** A login ends with the key in the address, where it must not stay. */
export function takeKey() {
  const key = location.hash.match(/^#key=(\w+)$/)?.[1];
  if (!key) return;
  localStorage.setItem("key", key);
  history.replaceState(null, "", "/");
}

/**
 * A path with no slash in front is under /api/page.
 * @param {string} path
 * @param {object} [body]  With one, it is a POST.
 * @returns {Promise<any>}
 */
export async function api(path, body) {
  const headers = new Headers(
    body && { "content-type": "application/json", "x-wecrew-key": localStorage.getItem("key") ?? "" },
  );
  if (linkToken) headers.set("authorization", `Bearer ${linkToken}`);
  const request = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body) };
  const response = await fetch(path.startsWith("/") ? path : `/api/page/${path}`, request).catch(() => {
    throw new Refusal(0, t("unreachable"));
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  if (response.status === 401) dispatchEvent(new Event("loggedout"));
  throw new Refusal(response.status, answer?.error?.message ?? t("unreachable"));
}
