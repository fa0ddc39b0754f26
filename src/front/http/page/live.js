// Keeps the page up to date from the daemon's event stream.
//
// A browser allows six connections to a site, so its tabs share one stream. The tab that opened one last keeps it, hidden
// or not, and passes on what it hears. Any tab opens one when it comes into view, or has heard nothing for too long.

import { Refusal, openEvents } from "./api.js";

/** The daemon sends something every five seconds, so a stream that is silent for this long has stalled. */
const LONGEST_SILENCE = 15_000;
/** When a network goes away, each of the browser's idle connections may be dead, so the first tries get less time to open. */
const [QUICK_TRIES, QUICK_OPENING] = [6, 4000];
/** The wait after a failed try doubles, up to a time that is too short for a silence. */
const [FIRST_RETRY, LONGEST_RETRY] = [500, 3000];
/** A stream that has lasted this long was a good one. */
const SETTLED = 2000;

/**
 * @typedef {{ name: string, data: string }} StreamEvent
 * @typedef {{ kind: "opened", rank: number } | { kind: "event", event: StreamEvent }
 *   | { kind: "lost" | "hidden" | "gone" }} TabMessage  What the tab with the stream tells the others.
 */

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
 * Passes on the daemon's events until the stream ends or breaks. A heartbeat is an event with no name.
 * @param {AbortSignal} signal
 * @param {(event: StreamEvent) => void} onEvent
 */
async function readEvents(signal, onEvent) {
  const reader = (await openEvents(signal)).body?.getReader();
  const decoder = new TextDecoder();
  let unfinished = "";
  for (;;) {
    const chunk = await reader?.read().catch(() => undefined);
    if (!chunk || chunk.done) return;
    const frames = (unfinished + decoder.decode(chunk.value, { stream: true })).split("\n\n");
    unfinished = frames.pop() ?? "";
    for (const lines of frames.map((frame) => frame.split("\n"))) {
      const field = (/** @type {string} */ name) => lines.find((line) => line.startsWith(name))?.slice(name.length);
      onEvent({ name: field("event:")?.trim() ?? "", data: field("data:") ?? "" });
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
 * Follows the daemon until `stop` is called, and reconnects whatever goes wrong.
 * @param {object} listeners
 * @param {() => void} listeners.onChange  Every stream begins with a change.
 * @param {() => void} listeners.onLoss  Changes go unheard from now until the next `onChange`.
 * @param {(keys: string[], isOwnStream: boolean) => void} listeners.onWaiting
 */
export function follow({ onChange, onLoss, onWaiting }) {
  const tabs = new BroadcastChannel("events");
  /** This tab's stream, or its wait to try again. The highest rank is the newest. @type {{ rank: number, ending: AbortController } | undefined} */
  let own;
  let [heardAt, pause, isStopped] = [Date.now(), FIRST_RETRY, false];
  /** How many streams this tab has opened since it last heard anything. */
  let tries = 0;
  const tell = (/** @type {TabMessage} */ message) => isStopped || tabs.postMessage(message);

  function hear(/** @type {StreamEvent} */ { name, data }) {
    [heardAt, tries] = [Date.now(), 0];
    if (name === "draft") showDraft(JSON.parse(data));
    if (name === "waiting") onWaiting(JSON.parse(data), own !== undefined);
    if (name === "changed") onChange();
  }

  function letGo() {
    own?.ending.abort();
    own = undefined;
    heardAt = Date.now();
    drafts.clear();
  }

  async function connect() {
    letGo();
    if (isStopped) return;
    const { rank, ending } = (own = { rank: Date.now() + Math.random(), ending: new AbortController() });
    tries += 1;
    tell({ kind: "opened", rank });
    const passOn = (/** @type {StreamEvent} */ event) => {
      tell({ kind: "event", event });
      hear(event);
    };
    await readEvents(ending.signal, passOn).catch((error) => error instanceof Refusal || reportError(error));
    if (ending.signal.aborted) return;
    // Some proxies end every stream after a while. That is worth no warning if the next one opens.
    if (heardAt - rank > SETTLED) {
      pause = FIRST_RETRY;
      return void connect();
    }
    tell({ kind: "lost" });
    onLoss();
    setTimeout(() => ending.signal.aborted || connect(), pause);
    pause = Math.min(2 * pause, LONGEST_RETRY);
  }

  // It goes by the clock, as timers stand still while a phone or a laptop sleeps.
  function watch() {
    const patience = own && tries > 0 && tries <= QUICK_TRIES ? QUICK_OPENING : LONGEST_SILENCE;
    if (Math.abs(Date.now() - heardAt) < patience) return;
    if (own) tell({ kind: "lost" });
    onLoss();
    connect();
  }

  tabs.onmessage = (/** @type {MessageEvent<TabMessage>} */ { data: message }) => {
    if (message.kind === "opened" && message.rank > (own?.rank ?? 0)) letGo();
    if (own) return;
    if (message.kind === "event") hear(message.event);
    if (message.kind === "lost") onLoss();
    // A browser may freeze a hidden tab, so one that is in view takes over.
    if (message.kind === "gone" || (message.kind === "hidden" && !document.hidden)) connect();
  };
  const watchdog = setInterval(watch, 1000);
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) return own && tell({ kind: "hidden" });
    watch();
    connect();
  });
  addEventListener("pagehide", () => {
    if (own) tell({ kind: "gone" });
    letGo();
  });
  // The daemon may be on this very computer, so only a try shows what a change of network means.
  for (const change of ["online", "offline"]) addEventListener(change, connect);
  connect();

  function stop() {
    isStopped = true;
    clearInterval(watchdog);
    tabs.close();
    letGo();
  }

  return { connect, stop };
}
