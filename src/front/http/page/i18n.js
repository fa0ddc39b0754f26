// Gives the page's words in Chinese or English. In `words/`, `{0}` is the first argument, and `{s}` a plural's ending after it.

import card from "./words/card.js";
import details from "./words/details.js";
import frame from "./words/frame.js";
import graph from "./words/graph.js";
import library from "./words/library.js";
import memory from "./words/memory.js";
import schedules from "./words/schedules.js";
import search from "./words/search.js";
import status from "./words/status.js";
import talks from "./words/talks.js";
import tasks from "./words/tasks.js";
import usage from "./words/usage.js";
import waiting from "./words/waiting.js";

const WORDS = {
  ...card,
  ...details,
  ...frame,
  ...graph,
  ...library,
  ...memory,
  ...schedules,
  ...search,
  ...status,
  ...talks,
  ...tasks,
  ...usage,
  ...waiting,
};

/** The person's choice, or else the daemon's setting. */
export const language = (localStorage.getItem("language") ?? document.documentElement.lang) === "en" ? "en" : "zh";
document.documentElement.lang = language === "zh" ? "zh-Hans" : "en";

/** @param {keyof typeof WORDS} key @param {(string | number)[]} values */
export const t = (key, ...values) =>
  WORDS[key][language === "zh" ? 0 : 1].replace(/\{(\w)\}/g, (_, at) =>
    at === "s" ? (values[0] === 1 ? "" : "s") : String(values[at]),
  );

/** A channel that has no name here is shown by its id. @param {string} kind */
export const channelName = (kind) => (kind in WORDS ? t(/** @type {keyof typeof WORDS} */ (kind)) : kind);
