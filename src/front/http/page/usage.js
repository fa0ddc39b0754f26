// Tokens and cost.

/** @import { Usage, Views } from "./types/common.js" */
/** @import { Report } from "./types/usage.js" */
import { api } from "./api.js";
import { h, styled } from "./dom.js";
import { compact, cost, money, tokens } from "./format.js";
import { contextMeter, empty, heading, page, section } from "./parts.js";
import { asParty, named } from "./party.js";
import { t } from "./i18n.js";

const KINDS = /** @type {const} */ (["input", "output", "cache_read", "cache_write"]);
const SPANS = [7, 30, 90];
const DATES_SHOWN = 6;

/** @type {Views} */
export const usageViews = { usage: (days) => usagePage(Number(days) || 30) };

/** @param {number} days */
const usagePage = (days) =>
  page(
    () => api(`usage?days=${days}`),
    (/** @type {Report} */ report) => {
      const spans = SPANS.map((span) =>
        h("a", { href: `#/usage/${span}`, "aria-current": span === days && "true" }, t("day_count", span)),
      );
      const top = heading(t("usage"), { tools: h("nav", "segments", spans) });
      if (tokens(report.total) === 0) return [top, empty("usage", t("no_usage"), t("no_usage_hint"))];
      const sessions = report.sessions.map((it) => ({
        name: named(asParty(it)),
        usage: it.usage,
        more: it.context && contextMeter(it.context),
      }));
      const models = Object.entries(report.models).map(([name, usage]) => ({
        name: h("code", "", name),
        usage,
        more: null,
      }));
      return [
        top,
        figures(report),
        section(t("cost_by_day"), chart(report.days)),
        section(t("tokens_by_kind"), kinds(report.total)),
        table(t("talks"), sessions, t("context")),
        table(t("model"), models, ""),
      ];
    },
  );

/** @param {Report} report */
function figures({ total, days, cny_rate }) {
  const figure = (/** @type {string} */ name, /** @type {string} */ value, more = "") =>
    h("div", "panel", h("small", "", name), h("b", "", value), h("small", "", more));
  const yuan = (/** @type {Usage} */ usage) =>
    cny_rate && usage.cost_usd ? `≈ ¥${money(usage.cost_usd * cny_rate)}` : "";
  const [today, read] = [Object.values(days).at(-1) ?? total, total.input + total.cache_read + total.cache_write];
  const cached = t("from_cache", Math.round((100 * total.cache_read) / (read || 1)));
  return h(
    "div",
    "figures",
    figure(t("cost"), cost(total), yuan(total)),
    figure(t("today"), cost(today), yuan(today)),
    figure("Tokens", compact(tokens(total)), cached),
  );
}

/** @param {Record<string, Usage>} days */
function chart(days) {
  const entries = Object.entries(days);
  // Where no model has a price, empty bars would read as free.
  const byTokens = entries.every(([, usage]) => !usage.cost_usd) && entries.some(([, usage]) => tokens(usage));
  const size = (/** @type {Usage} */ usage) => (byTokens ? tokens(usage) : usage.cost_usd);
  const most = Math.max(...entries.map(([, usage]) => size(usage))) || 1;
  const every = Math.ceil(entries.length / (DATES_SHOWN + 1));
  const bars = entries.map(([date, usage], at) => {
    const bar = styled(h("i"), { height: `${(100 * size(usage)) / most}%` });
    const label = (entries.length - 1 - at) % every === 0 && h("time", "", date.slice("2000-".length));
    return h(
      "div",
      { tabindex: 0 },
      bar,
      label,
      h("span", "tip", `${date} · ${cost(usage)} · ${compact(tokens(usage))}`),
    );
  });
  const scale = h(
    "div",
    "scale",
    [most, most / 2, 0].map((amount) => h("span", "", byTokens ? `${compact(amount)} tok` : `$${money(amount)}`)),
  );
  return h("div", "panel chart", scale, h("div", "bars", bars));
}

/** @param {Usage} total */
function kinds(total) {
  const parts = KINDS.filter((kind) => total[kind] > 0).map((kind) =>
    styled(h("i", kind), { "flex-grow": total[kind] }),
  );
  return h(
    "div",
    "panel kinds",
    h("div", "stack", parts),
    h(
      "div",
      "legend",
      KINDS.map((kind) => h("span", "", h("i", kind), t(`tokens_${kind}`), h("b", "", compact(total[kind])))),
    ),
  );
}

/** @param {string} title @param {{ name: Node, usage: Usage, more: Node | null }[]} rows @param {string} further */
function table(title, rows, further) {
  rows.sort((a, b) => b.usage.cost_usd - a.usage.cost_usd || tokens(b.usage) - tokens(a.usage));
  const cells = rows.map(({ name, usage, more }) =>
    h(
      "tr",
      "",
      [name, more, compact(tokens(usage)), cost(usage)].map((cell) => h("td", "", cell)),
    ),
  );
  return h(
    "div",
    "panel section",
    h(
      "table",
      "",
      h(
        "tr",
        "",
        [title, further, "Tokens", t("cost")].map((name) => h("th", "", name)),
      ),
      cells,
    ),
  );
}
