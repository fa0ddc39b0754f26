// Shows tokens and cost. Every figure names the period that it covers.

/** @import { Child } from "./dom.js" */
/** @import { Usage, Views } from "./types/common.js" */
/** @import { Report } from "./types/usage.js" */
import { api } from "./api.js";
import { h, styled } from "./dom.js";
import { compact, cost, money, tokens } from "./format.js";
import { contextMeter, empty, heading, page, section } from "./parts.js";
import { asParty, named } from "./party.js";
import { t } from "./i18n.js";

const KINDS = /** @type {const} */ (["input", "output", "cache_read", "cache_write"]);
const SPANS = [1, 7, 30, 90];
const USUAL_SPAN = 30;
/** The daemon reports on no more days than this. */
const LONGEST_SPAN = 255;
const MOST_LABELS = 6;
/** Midnight begins a new day without any event. */
const POLL_MILLIS = 60_000;

/** @typedef {{ name: string, label: string | false, usage: Usage }} Bar  Only some have a label on the axis. */

/** @type {Views} */
export const usageViews = {
  usage(word) {
    const days = Number(word);
    return usagePage(Number.isInteger(days) && days >= 1 && days <= LONGEST_SPAN ? days : USUAL_SPAN);
  },
};

/** @param {number} days */
function usagePage(days) {
  /** The bar that is read out, which outlasts a redraw. @type {{ at?: number }} */
  const chosen = {};
  const view = page(
    () => api(`usage?days=${days}`),
    (/** @type {Report} */ report) => {
      const period = days === 1 ? t("today") : t("last_days", days);
      const over = (/** @type {string} */ what) => `${what} · ${period}`;
      const spans = SPANS.map((span) =>
        h(
          "a",
          { href: `#/usage/${span}`, "aria-current": span === days && "true", "data-key": `span-${span}` },
          span === 1 ? t("today") : t("day_count", span),
        ),
      );
      const tools = h("nav", { class: "segments", "aria-label": t("period") }, spans);
      const top = heading(t("usage"), { about: extent(report), tools });
      if (tokens(report.total) === 0 && !report.total.cost_usd)
        return [top, empty("usage", over(t("no_usage")), t("no_usage_hint"))];
      const sessions = report.sessions.map((it) => ({
        name: [named(asParty(it)), it.context && h("small", "", t("context_now"), contextMeter(it.context))],
        usage: it.usage,
      }));
      const models = Object.entries(report.models).map(([name, usage]) => ({ name: h("code", "", name), usage }));
      const today = days > 1 && Object.values(report.days).at(-1);
      // Where no model has a price, empty bars would read as free.
      const measure = report.total.cost_usd ? "cost" : "tokens";
      const title = over(t(`${measure}_by_${days === 1 ? "hour" : "day"}`));
      return [
        top,
        h("div", "figures", figures(report.total, report, period), today && figures(today, report, t("today"))),
        section(title, chart(days === 1 ? hourBars(report) : dayBars(report), measure, chosen)),
        section(over(t("tokens_by_kind")), kinds(report.total)),
        section(over(t("usage_by_session")), table(t("talks"), sessions)),
        section(over(t("usage_by_model")), table(t("model"), models)),
      ];
    },
  );
  view.node.classList.add("usage");
  return { ...view, pollMillis: POLL_MILLIS };
}

/** Returns the report's dates, and their time zone, which may not be the browser's. @param {Report} report */
function extent({ days, utc_offset_minutes: offset }) {
  const dates = Object.keys(days);
  const [hours, minutes] = [Math.floor(Math.abs(offset) / 60), Math.abs(offset) % 60];
  const zone = `UTC${offset < 0 ? "−" : "+"}${hours}${minutes ? `:${minutes}` : ""}`;
  return `${dates.length > 1 ? `${dates[0]} – ${dates.at(-1)}` : dates[0]} · ${zone}`;
}

/** @param {Usage} usage @param {Report} report @param {string} period */
function figures(usage, { cny_rate }, period) {
  const figure = (/** @type {string} */ name, /** @type {string} */ value, /** @type {Child} */ more) =>
    h("div", "panel", h("small", "", `${name} · ${period}`), h("b", "", value), h("small", "", more));
  const read = usage.input + usage.cache_read + usage.cache_write;
  return [
    figure(t("cost"), cost(usage), cny_rate * usage.cost_usd > 0 && `≈ ¥${money(usage.cost_usd * cny_rate)}`),
    figure("Tokens", compact(tokens(usage)), read > 0 && t("from_cache", Math.round((100 * usage.cache_read) / read))),
  ];
}

/** @param {Report} report @returns {Bar[]} */
function dayBars({ days }) {
  const every = Math.ceil(Object.keys(days).length / MOST_LABELS);
  return Object.entries(days).map(([name, usage], at, all) => ({
    name,
    label: (all.length - 1 - at) % every === 0 && name.slice("2000-".length),
    usage,
  }));
}

/** @param {Report} report @returns {Bar[]} */
function hourBars({ hours }) {
  const time = (/** @type {number} */ hour) => `${String(hour).padStart(2, "0")}:00`;
  return hours.map((usage, hour) => ({
    name: `${time(hour)}–${time(hour + 1)}`,
    label: hour % (hours.length / MOST_LABELS) === 0 && time(hour),
    usage,
  }));
}

/**
 * The line above the bars reads one of them out: the last that is not empty, until a pointer or a key picks another.
 * @param {Bar[]} bars @param {"cost" | "tokens"} measure @param {{ at?: number }} chosen
 */
function chart(bars, measure, chosen) {
  const size = (/** @type {Bar} */ { usage }) => (measure === "cost" ? usage.cost_usd : tokens(usage));
  const [most, last] = [Math.max(...bars.map(size)) || 1, bars.length - 1];
  const columns = bars.map((bar) =>
    h("div", "", styled(h("i"), { height: `${(100 * size(bar)) / most}%` }), bar.label && h("time", "", bar.label)),
  );
  const reading = h("p", "reading");
  let shown = chosen.at ?? Math.max(0, bars.map((bar) => size(bar) > 0).lastIndexOf(true));
  const show = () => {
    const { name, usage } = bars[shown];
    reading.textContent = `${name} · ${cost(usage)} · ${compact(tokens(usage))} tokens`;
    columns.forEach((column, at) => column.classList.toggle("is-chosen", at === shown));
    Object.assign(plot, { ariaValueNow: shown, ariaValueText: reading.textContent });
  };
  const choose = (/** @type {number} */ at) => {
    shown = chosen.at = Math.max(0, Math.min(last, at));
    show();
  };
  const point = (/** @type {PointerEvent} */ { clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    choose(Math.floor((bars.length * (clientX - left)) / width));
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const at = { ArrowLeft: shown - 1, ArrowRight: shown + 1, Home: 0, End: last }[event.key];
    if (at === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    choose(at);
  };
  const slider = { role: "slider", tabindex: 0, "aria-label": t("period"), "aria-valuemin": 0, "aria-valuemax": last };
  const events = { onpointerdown: point, onpointermove: point, onkeydown };
  const plot = h("div", { class: "bars", "data-key": "bars", ...slider, ...events }, columns);
  show();
  const amounts = [most, most / 2, 0].map((it) => h("span", "", measure === "cost" ? `$${money(it)}` : compact(it)));
  return h("div", "panel chart", reading, h("div", "scale", amounts), plot);
}

/** @param {Usage} total */
function kinds(total) {
  const parts = KINDS.filter((kind) => total[kind] > 0).map((kind) =>
    styled(h("i", kind), { "flex-grow": total[kind] }),
  );
  const keys = KINDS.map((kind) => h("span", "", h("i", kind), t(`tokens_${kind}`), h("b", "", compact(total[kind]))));
  return h("div", "panel kinds", h("div", "stack", parts), h("div", "legend", keys));
}

/** @param {string} title @param {{ name: Child, usage: Usage }[]} rows */
function table(title, rows) {
  const row = (/** @type {"th" | "td"} */ tag, /** @type {Child[]} */ ...cells) =>
    h("tr", "", ...cells.map((cell) => h(tag, "", cell)));
  const body = rows
    .toSorted((a, b) => b.usage.cost_usd - a.usage.cost_usd || tokens(b.usage) - tokens(a.usage))
    .map(({ name, usage }) => row("td", name, compact(tokens(usage)), cost(usage)));
  return h("div", "panel", h("table", "spending", row("th", title, "Tokens", t("cost")), body));
}
