// Tells wecrew of model calls that fail. omp repeats a call up to a dozen times before it reports anything, so this
// watches its HTTP requests. It changes none of them.
// wecrew appends the default export when it writes the file out.

import { execFile } from "node:child_process";
import { ClientRequest } from "node:http";

/** @import { ExtensionFactory } from "@oh-my-pi/pi-coding-agent" */
/** @typedef {(status: number | null, retryAfter?: string | null) => void} Watcher Takes no status for no answer. */

const MODEL_CALL = /\/(messages|chat\/completions|responses)(\?|$)|:streamGenerateContent/;
const QUIET_MS = 1000;
const WATCHING = Symbol.for("wecrew.retry");

/**
 * @param {[string, ...string[]]} command Reads a report as JSON.
 * @returns {ExtensionFactory}
 */
export function extension([program, ...args]) {
  let [attempt, toldAt] = [0, 0];

  /** @param {{ status: number | null, pause_ms: number | null, is_reset: boolean }} failure */
  const tell = (failure) => {
    if (Date.now() - toldAt < QUIET_MS && (failure.pause_ms ?? 0) < QUIET_MS) return;
    toldAt = Date.now();
    const child = execFile(program, args, { cwd: "/" }, () => {});
    child.stdin?.on("error", () => {}).end(JSON.stringify({ retry: { ...failure, attempt: Math.max(attempt, 1) } }));
  };
  /** @type {Watcher} */
  const watcher = (status, retryAfter) => {
    if (status !== null && status < 400) attempt = 0;
    if (status !== null && status < 500 && status !== 408 && status !== 429) return;
    attempt += 1;
    tell({ status, pause_ms: millisecondsOf(retryAfter), is_reset: true });
  };

  return (omp) => {
    // This covers what is not an HTTP failure, such as an error within a stream.
    omp.on("auto_retry_start", ({ errorMessage, delayMs }) => {
      tell({ status: statusIn(errorMessage), pause_ms: Math.round(delayMs), is_reset: false });
    });
    // Subagents load this again in the same process.
    if (Reflect.has(globalThis, WATCHING)) return;
    Reflect.set(globalThis, WATCHING, true);
    watchFetch(watcher);
    watchRequests(watcher);
  };
}

/** @param {Watcher} watcher */
function watchFetch(watcher) {
  const plain = globalThis.fetch;
  /** @param {Parameters<typeof fetch>} call */
  const watched = async (...call) => {
    const [input, init] = call;
    if (!MODEL_CALL.test(input instanceof Request ? input.url : String(input))) return plain(...call);
    try {
      const response = await plain(...call);
      watcher(response.status, response.headers.get("retry-after"));
      return response;
    } catch (error) {
      if (!init?.signal?.aborted) watcher(null);
      throw error;
    }
  };
  globalThis.fetch = Object.assign(watched, plain);
}

/**
 * omp calls Anthropic itself through `node:https`.
 *
 * @param {Watcher} watcher
 */
function watchRequests(watcher) {
  const plain = ClientRequest.prototype.emit;
  /** @this {ClientRequest} @param {string} event @param {any[]} values */
  function emit(event, ...values) {
    if ((event === "response" || event === "error") && MODEL_CALL.test(this.path)) {
      if (event === "response") watcher(values[0].statusCode, values[0].headers["retry-after"]);
      else if (values[0]?.name !== "AbortError") watcher(null);
    }
    return Reflect.apply(plain, this, [event, ...values]);
  }
  Reflect.set(ClientRequest.prototype, "emit", emit);
}

/** @param {string | null | undefined} retryAfter Seconds, or a date. */
function millisecondsOf(retryAfter) {
  if (!retryAfter) return null;
  const span = Number.isNaN(Number(retryAfter)) ? Date.parse(retryAfter) - Date.now() : Number(retryAfter) * 1000;
  return span > 0 && span < Number.MAX_SAFE_INTEGER ? Math.round(span) : null;
}

/** @param {string} message */
function statusIn(message) {
  const status = /\b(429|5\d\d)\b/.exec(message)?.[1];
  if (status) return Number(status);
  if (/(rate|usage).?limit|quota/i.test(message)) return 429;
  return /overloaded/i.test(message) ? 529 : null;
}
