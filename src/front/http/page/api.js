// Talks to the daemon.

import { language, t } from "./i18n.js";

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

/** A login ends with the key in the address, where it must not stay. Any site can link to such an address, so it is tried first. */
export async function takeKey() {
  const key = location.hash.match(/^#key=(\w+)$/)?.[1];
  if (!key) return;
  history.replaceState(null, "", "/");
  const trial = await fetch("/api/me", { headers: { "x-wecrew-key": key } }).catch(() => null);
  if (!trial || trial.ok) localStorage.setItem("key", key);
}

/** The key goes first, as without it this browser reads nothing even if the daemon cannot be told. */
export async function logOut() {
  localStorage.removeItem("key");
  const isTold = await fetch("/api/logout", { method: "POST" }).then(Boolean, () => false);
  if (isTold) location.reload();
  else dispatchEvent(new Event("loggedout"));
}

/**
 * Asks with the page's key, which a browser adds to no request by itself. A path with no slash in front is under /api/page.
 * @param {string} path
 * @param {{ body?: object, signal?: AbortSignal }} [more]  With a body, it is a POST: of JSON, or of a file.
 */
export async function request(path, { body, signal } = {}) {
  const key = localStorage.getItem("key") ?? "";
  const headers = new Headers(linkToken ? { authorization: `Bearer ${linkToken}` } : { "x-wecrew-key": key });
  headers.set("x-wecrew-language", language);
  const isFile = body instanceof Blob;
  if (body) headers.set("content-type", isFile ? "application/octet-stream" : "application/json");
  const options = { method: body ? "POST" : "GET", headers, body: isFile ? body : body && JSON.stringify(body), signal };
  const response = await fetch(path.startsWith("/") ? path : `/api/page/${path}`, options).catch(() => {
    throw new Refusal(0, t("unreachable"));
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => null);
  if (response.status === 401) dispatchEvent(new Event("loggedout"));
  throw new Refusal(response.status, answer?.error?.message ?? t("unreachable"));
}

/**
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function api(path, body) {
  const response = await request(path, { body });
  return response.json().catch(() => null);
}
