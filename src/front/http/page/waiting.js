// Lists all that waits for the person, from every chat and the hub.

/** @import { Paged, Views } from "./types/common.js" */
/** @import { Asked, Item } from "./types/waiting.js" */
import { api } from "./api.js";
import { h, redraw } from "./dom.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { gistOf, headline, placeOf } from "./matter.js";
import { notifying, startNotifying, stopNotifying } from "./notify.js";
import { attempt, empty, heading, page, pager, toast } from "./parts.js";
import { nameOf } from "./party.js";
import { sessionAt, sessionOf } from "./places.js";
import { prose } from "./prose.js";
import { askedAbout, choices } from "./question.js";

const ICONS = /** @type {const} */ ({ login: "lock", task: "tasks", held: "stop", unsent: "send" });

/** @type {Views} */
export const waitingViews = { waiting: (number) => page(() => api(`waiting?page=${Number(number || 1)}`), draw) };

/** @param {Paged<Item>} paged */
function draw(paged) {
  const questions = paged.items.filter((item) => item.kind === "question").map(question);
  const others = paged.items.filter((item) => item.kind !== "question").map(row);
  return [
    heading(t("waiting_title"), { about: paged.total > 0 && t("waiting_count", paged.total) }),
    h(
      "div",
      "matters",
      questions,
      others.length > 0 && h("div", "panel rows", others),
      paged.total === 0 && empty("check", t("nothing_waits"), t("nothing_waits_hint")),
    ),
    pager(paged, (to) => `#/waiting/${to}`),
    notificationSwitch(),
  ];
}

/** @param {Item & Asked} item */
function question(item) {
  const { key, topic, task, session, chat, html, asked } = item;
  const id = session && sessionOf(session);
  const place = asked.approval !== null ? `#/approval/${asked.approval}` : id ? sessionAt(id) : null;
  const about = [
    h("span", "", nameOf(chat)),
    task !== null && h("a", { class: "link", href: `#/task/${task}` }, t("task_number", task)),
    place && h("a", { class: "link", href: place }, t(asked.approval !== null ? "details" : "open_session")),
  ];
  return h(
    "article",
    { class: "panel matter", "data-key": key },
    h("h2", "", icon(["approval", "permission"].includes(topic) ? "shield" : "talks"), headline(item)),
    h("p", "faint", about),
    html === null ? askedAbout(asked.title, asked.call) : prose(html),
    choices(asked),
  );
}

/** @param {Exclude<Item, Asked>} item */
function row(item) {
  const lines = item.kind === "task" ? [`${nameOf(item.session)} · ${item.gist}`, item.problem] : [gistOf(item)];
  const notes = lines.filter(Boolean).map((line) => h("small", "", line));
  return h(
    "a",
    { href: placeOf(item), "data-key": item.key },
    h("span", "avatar of-chat", icon(ICONS[item.kind])),
    h("span", "grows", h("span", "", headline(item)), notes),
    icon("chevron"),
  );
}

function notificationSwitch() {
  const node = h("div", "panel notifying");
  const toggle = async () => {
    if (notifying() === "on") await stopNotifying();
    else if (!(await startNotifying())) toast(t("notify_failed"));
    paint();
  };
  function paint() {
    const state = notifying();
    const attributes = { class: "button", "data-key": "notify", onclick: () => attempt(node, toggle) };
    redraw(
      node,
      h("p", { role: "status" }, t(`notify_${state}`)),
      (state === "on" || state === "off") && h("button", attributes, icon("bell"), t(`notify_when_${state}`)),
    );
  }
  paint();
  return node;
}
