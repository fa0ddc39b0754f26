// What there is to know about one session.

/** @import { Child } from "./dom.js" */
/** @import { Icon } from "./icons.js" */
/** @import { Card, Conversation, Memory, Schedule } from "./types/talks.js" */
import { say } from "./composer.js";
import { confirmed } from "./dialog.js";
import { h } from "./dom.js";
import { moment } from "./format.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { openSetup } from "./new-session.js";
import { attempt, contextMeter, fold, iconButton, pill, section } from "./parts.js";
import { asParty, avatar, nameOf } from "./party.js";
import { spotAt } from "./places.js";
import { prose } from "./prose.js";

/**
 * @typedef {object} Handlers
 * @property {() => void} close
 * @property {() => void} makeWay  Closes the card if it covers the talk.
 * @property {() => Promise<void>} showOlder
 */

/** @param {Card} session @param {Handlers} handlers */
export function card(session, { close, makeWay, showOlder }) {
  const { id, memories, conversations, schedules, takes_messages } = session;
  const fact = (/** @type {string} */ name, /** @type {Child} */ value) =>
    value ? [h("dt", "", name), h("dd", "", value)] : [];
  const listOr = (/** @type {Node[]} */ items, /** @type {string} */ hint) =>
    items.length ? items : h("p", "faint", hint);
  const link = (/** @type {string} */ href, /** @type {Icon} */ mark, /** @type {string} */ label) =>
    takes_messages && h("a", { class: "button small", href }, icon(mark), label);
  return [
    iconButton("close", t("close"), close),
    h(
      "header",
      "",
      avatar(asParty(session), session.state),
      h("h2", "", `.${session.name}`),
      h("p", "", session.role || t("no_role")),
    ),
    takes_messages && actions(session, makeWay),
    h(
      "dl",
      "",
      fact(t("workspace"), h("code", "", session.workspace)),
      fact("Worktree", session.worktree),
      fact("Agent", session.agent),
      fact(t("provider"), session.provider),
      fact(t("model"), session.model),
      fact(t("context"), session.context && contextMeter(session.context)),
      fact(t("belongs_to"), session.belongs_to && nameOf(session.belongs_to)),
    ),
    section(
      t("memory"),
      listOr(memories.map(memory), t("no_memory")),
      link(`#/memory/${id}`, "edit", t("edit_memory")),
    ),
    section(
      t("schedules"),
      listOr(schedules.map(schedule), t("no_schedules")),
      link(`#/schedules/new/${id}`, "plus", t("add_schedule")),
    ),
    section(
      t("conversations"),
      listOr(conversations.map(conversation), t("no_talks")),
      session.has_older_conversations && action("down", t("older_conversations"), showOlder),
    ),
  ];
}

/** @param {Icon} mark @param {string} label @param {() => Promise<unknown>} work */
function action(mark, label, work) {
  const attributes = { class: "button small", "data-key": label, onclick: () => attempt(button, work) };
  const button = h("button", attributes, icon(mark), label);
  return button;
}

/**
 * Draws the session's buttons. Most send the command that a chat would, so that it stays in the talk with its reply.
 * @param {Card} session
 * @param {() => void} makeWay
 */
function actions(session, makeWay) {
  const command = (/** @type {string} */ text) => say(session.id, text, [], makeWay);
  const setUp = (/** @type {"new_conversation" | "session_settings"} */ purpose) =>
    openSetup(purpose, session).then(makeWay);
  const merge = async () => (await confirmed(t("merge"), t("merge_hint", session.worktree ?? ""))) && command("/merge");
  return h(
    "div",
    "actions",
    action("plus", t("new_conversation"), () => setUp("new_conversation")),
    action("edit", t("session_settings"), () => setUp("session_settings")),
    action("spark", t("pick_model"), () => command("/model")),
    h("a", { class: "button small", href: `#/changes/${session.id}` }, icon("file"), t("see_changes")),
    action("reply", t("undo"), async () => (await confirmed(t("undo"), t("undo_hint"))) && command("/undo")),
    action("again", t("redo"), () => command("/redo")),
    session.worktree && action("graph", t("merge"), merge),
  );
}

/** @param {Memory} memory */
const memory = ({ scope, path, html }) =>
  fold(path, "item", h("span", "", t(`memory_${scope}`)), prose(html), h("code", "faint", path));

/** @param {Schedule} schedule */
const schedule = ({ when, text, next_at, is_paused }) =>
  h(
    "a",
    { class: "item", href: "#/schedules" },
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
