// Keeps the page up to date.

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
 * Listens only while the tab is shown, since a browser allows few connections to one site.
 * @param {() => void} onChange
 * @param {(isConnected: boolean) => void} onLink
 */
export function follow(onChange, onLink) {
  /** @type {EventSource | undefined} */
  let events;
  const connect = () => {
    events?.close();
    drafts.clear();
    if (document.hidden) return;
    const source = (events = new EventSource("/api/page/events"));
    source.addEventListener("changed", () => {
      onLink(true);
      onChange();
    });
    source.addEventListener("draft", ({ data }) => {
      const { turn, html } = JSON.parse(data);
      if (html) drafts.set(turn, html);
      else drafts.delete(turn);
      document.querySelector(`[data-draft="${turn}"]`)?.dispatchEvent(new Event("draft"));
    });
    source.addEventListener("error", () => {
      onLink(false);
      // The browser gives up after a refusal, be it the daemon's or a proxy's.
      if (source.readyState !== EventSource.CLOSED) return;
      onChange();
      setTimeout(() => events === source && document.querySelector(".app") && connect(), 3000);
    });
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}
