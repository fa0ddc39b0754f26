// Times, counts and money, as people read them.

/** @import { Usage } from "./types/common.js" */
import { language, t } from "./i18n.js";

/** @param {Intl.DateTimeFormatOptions} options */
const dates = (options) => new Intl.DateTimeFormat(language, options).format;

export const clock = dates({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const monthAndDay = dates({ month: "short", day: "numeric" });
const wholeDate = dates({ year: "numeric", month: "short", day: "numeric" });

/** @param {number} at */
export function day(at) {
  const [then, now] = [new Date(at), new Date()];
  const daysAgo = Math.round((now.setHours(0, 0, 0, 0) - then.setHours(0, 0, 0, 0)) / 86_400_000);
  if (daysAgo === 0) return t("today");
  if (daysAgo === 1) return t("yesterday");
  return then.getFullYear() === now.getFullYear() ? monthAndDay(at) : wholeDate(at);
}

/** The time if it is today's, and otherwise the day. @param {number} at */
export const lately = (at) => (day(at) === t("today") ? clock(at) : day(at));

/** @param {number} at */
export const moment = (at) => `${day(at)} ${clock(at)}`;

/** @param {number} millis */
export function stopwatch(millis) {
  const seconds = Math.max(0, Math.floor(millis / 1000));
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const padded = (/** @type {number} */ number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(seconds % 60)}`;
}

/** @param {number} millis */
export const took = (millis) => (millis < 60_000 ? `${(Math.max(0, millis) / 1000).toFixed(1)}s` : stopwatch(millis));

export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;

/** @param {Usage} usage */
export const tokens = (usage) => usage.input + usage.output + usage.cache_read + usage.cache_write;

/** @param {number} amount */
export const money = (amount) => amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2);

/** @param {Usage} usage */
export function cost({ cost_usd, pricing }) {
  if (pricing === "unknown" && cost_usd === 0) return t("cost_unknown");
  return `${{ reported: "", estimated: "≈", unknown: "≥" }[pricing]}$${money(cost_usd)}`;
}
