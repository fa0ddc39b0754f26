// Keeps the page up to date.

import { Refusal, request } from "./api.js";

const RETRY_MILLIS = 2000;

/**
 * Gives a function that runs `job`, never twice at once: calls that come meanwhile are served by one more run.
 * @param {() => Promise<void>} job
 */
export function oneAtATime(job) {
  let [isRunning, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await job();
      }
    } finally {
      isRunning = false;
    }
  };
}

/** What each running turn has written of its present message, as HTML. @type {Map<number, string>} */
export const drafts = new Map();

/**
 * Passes on the daemon's events until the stream ends or breaks. `EventSource` cannot send the page's key.
 * @param {AbortSignal} signal
 * @param {(name: string, data: string) => void} onEvent
 */
async function readEvents(signal, onEvent) {
  const reader = (await request("events", { signal })).body?.getReader();
  const decoder = new TextDecoder();
  let unfinished = "";
  for (;;) {
    const chunk = await reader?.read().catch(() => undefined);
    if (!chunk || chunk.done) return;
    const frames = (unfinished + decoder.decode(chunk.value, { stream: true })).split("\n\n");
    unfinished = frames.pop() ?? "";
    for (const lines of frames.map((frame) => frame.split("\n"))) {
      const field = (/** @type {string} */ name) => lines.find((line) => line.startsWith(name))?.slice(name.length);
      onEvent(field("event:")?.trim() ?? "", field("data:") ?? "");
    }
  }
}

/** @param {{ turn: number, html: string }} draft */
function showDraft({ turn, html }) {
  if (html) drafts.set(turn, html);
  else drafts.delete(turn);
  document.querySelector(`[data-draft="${turn}"]`)?.dispatchEvent(new Event("draft"));
}

/**
 * Listens only while the tab is shown, since a browser allows few connections to one site.
 * @param {() => void} onChange
 * @param {(isConnected: boolean) => void} onLink
 */
export function follow(onChange, onLink) {
  let current = new AbortController();
  const onEvent = (/** @type {string} */ name, /** @type {string} */ data) => {
    if (name === "draft") showDraft(JSON.parse(data));
    if (name !== "changed") return;
    onLink(true);
    onChange();
  };
  const connect = async () => {
    current.abort();
    const { signal } = (current = new AbortController());
    drafts.clear();
    if (document.hidden || !document.querySelector(".app")) return;
    await readEvents(signal, onEvent).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
    });
    if (signal.aborted) return;
    onLink(false);
    // The login may have ended, which the next request will show.
    onChange();
    setTimeout(() => signal.aborted || connect(), RETRY_MILLIS);
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}
