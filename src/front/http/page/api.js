// Talks to the daemon. A request is given up only when it makes no progress and the daemon is not working on it.

import { language, t } from "./i18n.js";

/** How long a request may make no progress before the daemon is asked about it. An upload's is seen only in large steps. */
const [PATIENCE, UPLOAD_PATIENCE] = [10_000, 45_000];
const LONGEST_INQUIRY = 5000;
/** How long a reply may still be on its way after the daemon has finished with the request. */
const GRACE = 3000;

/** Of a read-only link, if that is how the page was opened. */
export const linkToken = location.pathname.match(/^\/shared\/([\w-]+)/)?.[1];

export class Refusal extends Error {
  /**
   * @param {number} status  Zero when the daemon could not be reached, or its reply was lost.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether the connection is at fault, or a proxy on the way, so that another try may work. */
  get isPassing() {
    return this.status === 0 || this.status > 500;
  }
}

/** Returns what proves who asks. A browser adds the page's key to no request by itself. @returns {Record<string, string>} */
const credentials = () => ({
  ...(linkToken ? { authorization: `Bearer ${linkToken}` } : { "x-wecrew-key": localStorage.getItem("key") ?? "" }),
  "x-wecrew-language": language,
});

/** @param {Response} response @param {string} otherwise  What to say if the refusal is a proxy's, and has no message. */
async function accepted(response, otherwise) {
  if (response.ok) return response;
  const message = (await response.json().catch(() => null))?.error?.message;
  if (response.status === 401 && message) dispatchEvent(new Event("loggedout"));
  if (response.status === 413) throw new Refusal(413, message ?? t("too_large_for_proxy"));
  throw message ? new Refusal(response.status, message) : new Refusal(0, otherwise);
}

/** Opens the event stream. `EventSource` cannot send the page's key. @param {AbortSignal} signal */
export async function openEvents(signal) {
  const response = await fetch("/api/page/events", { headers: credentials(), signal }).catch(() => {
    throw new Refusal(0, t("unreachable"));
  });
  return accepted(response, t("unreachable"));
}

/** Asks whether the daemon is working on a request. It asks twice, as the first connection may have stalled too. @param {string} id */
function isPending(id) {
  const ask = async () =>
    (await (await fetch(`/api/pending/${id}`, { signal: AbortSignal.timeout(LONGEST_INQUIRY) })).json()) === true;
  return ask()
    .catch(ask)
    .catch(() => false);
}

/** For each read whose reply has not begun, the function that looks whether it has stalled. @type {Set<() => void>} */
const reads = new Set();

/** Looks at once whether the unanswered reads have stalled, as they may have while the connection was lost. */
export const doubtReads = () => reads.forEach((doubt) => doubt());

/**
 * Sends a request and waits for its whole reply. It uses `XMLHttpRequest`, since `fetch` tells nothing of an upload's progress.
 * @param {string} address
 * @param {object | undefined} body
 * @param {AbortSignal | undefined} signal
 * @returns {Promise<Response | undefined>}  Nothing if no whole reply came.
 */
function exchange(address, body, signal) {
  const [call, isFile] = [new XMLHttpRequest(), body instanceof Blob];
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  let [timer, steps] = [0, 0];
  /** Replaces whatever was to happen next. @param {() => void} action @param {number} millis */
  const next = (action, millis) => {
    steps += 1;
    clearTimeout(timer);
    if (call.readyState !== call.DONE) timer = window.setTimeout(action, millis);
  };
  const progressed = () => next(doubt, isFile ? UPLOAD_PATIENCE : PATIENCE);
  const abort = () => call.abort();
  const doubt = async () => {
    const before = steps;
    const isAtWork = await isPending(id);
    if (steps === before) isAtWork ? progressed() : next(abort, GRACE);
  };
  call.open(body ? "POST" : "GET", address);
  call.responseType = "blob";
  for (const header of Object.entries({ ...credentials(), "x-wecrew-request": id })) call.setRequestHeader(...header);
  if (body) call.setRequestHeader("content-type", isFile ? "application/octet-stream" : "application/json");
  else reads.add(doubt);
  call.addEventListener("progress", () => reads.delete(doubt));
  call.onprogress = call.upload.onprogress = progressed;
  signal?.addEventListener("abort", abort);
  return new Promise((resolve) => {
    call.onloadend = () => {
      steps += 1;
      clearTimeout(timer);
      reads.delete(doubt);
      signal?.removeEventListener("abort", abort);
      const { status, response } = call;
      const headers = { "content-type": call.getResponseHeader("content-type") ?? "" };
      const isWhole = status >= 200 && status < 600;
      resolve(isWhole ? new Response(response?.size ? response : null, { status, headers }) : undefined);
    };
    call.send(body instanceof Blob ? body : body && JSON.stringify(body));
    progressed();
    if (signal?.aborted) abort();
  });
}

/**
 * Asks the daemon, and throws a `Refusal` unless it agrees. A path with no slash in front is under /api/page.
 * @param {string} path
 * @param {{ body?: object, signal?: AbortSignal }} [more]  With a body, it is a POST: of JSON, or of a file.
 */
export async function request(path, { body, signal } = {}) {
  const response = await exchange(path.startsWith("/") ? path : `/api/page/${path}`, body, signal);
  const silence = t(body ? "no_reply" : "unreachable");
  if (!response) throw new Refusal(0, silence);
  return accepted(response, silence);
}

/**
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function api(path, body) {
  const response = await request(path, { body });
  if (!response.body) return null;
  // What is not JSON comes from something on the way, such as a hotel's login page.
  return response.json().catch(() => Promise.reject(new Refusal(0, t(body ? "no_reply" : "unreachable"))));
}
