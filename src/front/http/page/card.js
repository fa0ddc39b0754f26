// What there is to know about one session.

/** @import { Child } from "./dom.js" */
/** @import { Card, Conversation, Memory, Schedule } from "./types/talks.js" */
import { h } from "./dom.js";
import { moment } from "./format.js";
import { contextMeter, fold, iconButton, pill, section } from "./parts.js";
import { asParty, avatar } from "./party.js";
import { spotAt } from "./places.js";
import { prose } from "./prose.js";
import { t } from "./i18n.js";

/** @param {Card} session @param {() => void} close */
export function card(session, close) {
  const { memories, conversations, schedules } = session;
  const fact = (/** @type {string} */ name, /** @type {Child} */ value) =>
    value ? [h("dt", "", name), h("dd", "", value)] : [];
  const listOr = (/** @type {Node[]} */ items, /** @type {string} */ hint) =>
    items.length ? items : h("p", "faint", hint);
  return [
    iconButton("close", t("close"), close),
    h(
      "header",
      "",
      avatar(asParty(session), session.state),
      h("h2", "", `.${session.name}`),
      h("p", "", session.role || t("no_role")),
    ),
    h(
      "dl",
      "",
      fact(t("workspace"), h("code", "", session.workspace)),
      fact("Agent", session.agent),
      fact(t("model"), session.model),
      fact(t("context"), session.context && contextMeter(session.context)),
      fact(t("belongs_to"), session.belongs_to),
    ),
    section(t("memory"), listOr(memories.map(memory), t("no_memory"))),
    section(t("schedules"), listOr(schedules.map(schedule), t("no_schedules"))),
    section(t("conversations"), listOr(conversations.map(conversation), t("no_talks"))),
  ];
}

/** @param {Memory} memory */
const memory = ({ scope, path, html }) =>
  fold(path, "item", h("span", "", t(`memory_${scope}`)), prose(html), h("code", "faint", path));

/** @param {Schedule} schedule */
const schedule = ({ when, text, next_at, is_paused }) =>
  h(
    "div",
    "item",
    h("span", "", text),
    h(
      "small",
      "",
      when,
      next_at !== null && ` · ${t("next_run", moment(next_at))}`,
      is_paused && pill("", t("paused")),
    ),
  );

/** @param {Conversation} conversation */
const conversation = ({ title, began_at, is_open, turns, spot }) =>
  h(
    "a",
    { class: "item", href: spot && spotAt(spot) },
    h("span", "", title || t("no_text")),
    h("small", "", `${moment(began_at)} · ${t("turn_count", turns)}`, is_open && pill("working", t("current"))),
  );
