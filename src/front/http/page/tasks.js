// Tickets and tasks: the list, and the timeline of each.

/** @import { Views } from "./types/common.js" */
/** @import { Moment, Task, TaskState, Ticket } from "./types/tasks.js" */
import { api } from "./api.js";
import { h } from "./dom.js";
import { lately, moment } from "./format.js";
import { icon } from "./icons.js";
import { empty, heading, page, pill, section } from "./parts.js";
import { avatar, nameOf, named } from "./party.js";
import { spotAt } from "./places.js";
import { prose } from "./prose.js";
import { t } from "./i18n.js";
import { hubTask, newTaskButton, review } from "./workbench.js";

/** @param {TaskState} state */
const statePill = (state) => pill(state, t(`task_${state}`));
/** @param {Task} task */
const isOpen = ({ state }) => ["queued", "working", "blocked", "needs_review"].includes(state);
/** @param {Ticket} ticket */
const ticketPill = ({ closed_at, members }) =>
  closed_at === null
    ? pill("working", t("members_in", members.filter((task) => !isOpen(task)).length, members.length))
    : pill("", t("ticket_closed"));

/** @type {Views} */
export const taskViews = { tasks: () => workPage(), task: (id) => taskPage(Number(id)), ticket: (id) => ticketPage(Number(id)) };

const workPage = () =>
  page(
    () => api("tasks"),
    (/** @type {{ tickets: Ticket[], tasks: Task[] }} */ { tickets, tasks }) => {
      const group = (/** @type {string} */ title, /** @type {HTMLElement[]} */ rows) =>
        rows.length > 0 && section(title, h("div", "panel rows", rows));
      return [
        heading(t("tasks"), { about: t("tasks_about"), tools: newTaskButton() }),
        tickets.length + tasks.length === 0 && empty("tasks", t("no_tasks"), t("no_tasks_hint")),
        group(t("open_tasks"), tasks.filter(isOpen).map(taskRow)),
        group(t("tickets"), tickets.map(ticketRow)),
        group(t("ended_tasks"), tasks.filter((task) => !isOpen(task)).map(taskRow)),
      ];
    },
  );

/** @param {Task} task */
function taskRow({ id, hub_id, title, giver, worker, state, changed_at }) {
  const about = h(
    "small",
    "",
    `#${id} · ${giver ? nameOf(giver) : (hub_id ?? "hub")} → ${nameOf(worker)} · ${lately(changed_at)}`,
  );
  return h(
    "a",
    { href: `#/task/${id}` },
    avatar(worker),
    h("span", "grows", h("span", "", title), about),
    statePill(state),
  );
}

/** @param {Ticket} ticket */
function ticketRow(ticket) {
  const workers = [...new Set(ticket.members.map((task) => nameOf(task.worker)))].join(" ");
  const about = h(
    "small",
    "",
    `${nameOf(ticket.opener)} → ${workers} · ${lately(ticket.closed_at ?? ticket.opened_at)}`,
  );
  return h(
    "a",
    { href: `#/ticket/${ticket.id}` },
    avatar(ticket.opener),
    h("span", "grows", h("span", "", ticket.title), about),
    ticketPill(ticket),
  );
}

const ticketPage = (/** @type {number} */ id) =>
  page(
    () => api(`tickets/${id}`),
    (/** @type {{ ticket: Ticket, moments: Moment[] }} */ { ticket, moments }) => {
      const about = [
        h("span", "", t("ticket_number", id)),
        named(ticket.opener),
        h("span", "", moment(ticket.opened_at)),
      ];
      const end =
        ticket.closed_at !== null &&
        step("check", [t("ticket_closed"), h("time", "", moment(ticket.closed_at))], ticket.conclusion);
      return [
        heading([ticket.title, ticketPill(ticket)], { back: "#/tasks", about }),
        h("div", "panel rows", ticket.members.map(taskRow)),
        section(t("timeline"), h("ol", "timeline", timeline(moments, ticket.members), end)),
      ];
    },
  );

const taskPage = (/** @type {number} */ id) =>
  page(
    async () => {
      /** @type {{ task: Task, moments: Moment[] }} */
      const found = await api(`tasks/${id}`);
      return { ...found, hub: await hubTask(found.task) };
    },
    ({ task, moments, hub }) => {
      const ticket =
        task.ticket !== null && h("a", { href: `#/ticket/${task.ticket}` }, t("ticket_number", task.ticket));
      const about = [named(task.worker, task.giver?.peer), task.hub_id && h("code", "", task.hub_id), ticket];
      return [
        heading([t("task_number", id), statePill(task.state)], { back: "#/tasks", about }),
        hub && review(hub),
        section(t("timeline"), h("ol", "timeline", timeline(moments, [task]))),
      ];
    },
  );

/** @param {import("./icons.js").Icon} mark @param {import("./dom.js").Child} title @param {string} html */
const step = (mark, title, html) =>
  h("li", "", h("span", "mark", icon(mark)), h("h3", "", title), html && h("div", "panel", prose(html)));

/** @param {Moment[]} moments @param {Task[]} tasks */
function timeline(moments, tasks) {
  return moments.flatMap((it) => {
    const task = tasks.find(({ id }) => id === it.task);
    if (!task || (it.kind === "report" && !it.html)) return [];
    const [worker, giver] = [named(task.worker, task.giver?.peer), task.giver && named(task.giver, task.worker.peer)];
    const time = it.spot
      ? h("a", { class: "when", href: spotAt(it.spot) }, moment(it.at))
      : h("time", "", moment(it.at));
    if (it.kind === "state") return step("clock", [worker, statePill(it.state), time], it.html);
    if (it.kind === "hand_over" || it.kind === "follow_up") {
      const node = step("forward", [giver, t(`moment_${it.kind}`), worker, time], it.html);
      if (it.kind === "hand_over") node.id = `hand-over-${task.id}`;
      return node;
    }
    const origin = h(
      "button",
      { class: "pill", onclick: () => point(`hand-over-${task.id}`) },
      icon("reply"),
      t("task_number", task.id),
    );
    return step("reply", [worker, t(`moment_${it.kind}`), origin, time], it.html);
  });
}

/** @param {string} id */
function point(id) {
  document.querySelector(".is-found")?.classList.remove("is-found");
  document.getElementById(id)?.classList.add("is-found");
  document.getElementById(id)?.scrollIntoView({ behavior: "smooth", block: "start" });
}
