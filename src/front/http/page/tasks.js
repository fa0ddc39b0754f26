// Shows the list of tickets and tasks, and the page of each.

/** @import { Child } from "./dom.js" */
/** @import { Paged, View, Views } from "./types/common.js" */
/** @import { ChangedFiles } from "./types/details.js" */
/** @import { Course, Entry, Moment, Progress, Standing, Task, Ticket, TicketPage, Todo } from "./types/tasks.js" */
import { api } from "./api.js";
import { atChangedFiles, changedFiles } from "./diff.js";
import { h, painter } from "./dom.js";
import { lately, moment } from "./format.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { drawLine } from "./line.js";
import { empty, heading, page, pager, pill, section } from "./parts.js";
import { avatar, nameOf, named } from "./party.js";
import { prose } from "./prose.js";
import { actorName, giverPeer, isOpenQuestion, statePill, timeline } from "./timeline.js";
import { closeTicketButton, newTaskButton, review } from "./workbench.js";

/** A longer list of tool calls starts folded, with the running one in its heading. */
const MOST_OPEN_CALLS = 8;

/** All but the first part of an id that the hub made up. */
const UUID_TAIL = /(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** @type {Views} */
export const taskViews = {
  tasks: (at) => workPage(Number(at) || 1),
  task: (id, at) => (at ? atChangedFiles(taskPage(Number(id), Number(at) || 1)) : taskPage(Number(id), 1)),
  ticket: (id) => ticketPage(Number(id)),
};

/** @param {Task} task */
const taskPill = ({ state, waits_for }) =>
  waits_for ? pill("waiting", t(`task_awaits_${waits_for}`)) : statePill(state);

/**
 * Draws how far a ticket has got. Only a member with a result counts as done, and no green is shown beside a failure.
 * @param {Ticket} ticket
 */
function ticketPills({ closed_at, members }) {
  const count = (/** @type {string[]} */ ...states) => members.filter(({ state }) => states.includes(state)).length;
  const [done, failed, cancelled] = [count("returned", "accepted"), count("failed"), count("cancelled")];
  const waiting = members.find((task) => task.waits_for);
  return [
    waiting && taskPill(waiting),
    pill(failed + cancelled > 0 ? "" : "working", t("members_done", done, members.length)),
    failed > 0 && pill("failed", t("members_failed", failed)),
    cancelled > 0 && pill("blocked", t("members_cancelled", cancelled)),
    closed_at !== null && pill("", t("ticket_closed")),
  ];
}

const workPage = (/** @type {number} */ at) =>
  page(
    () => api(`tasks?page=${at}`),
    (/** @type {Paged<Entry>} */ list) => [
      heading(t("tasks"), { about: t("tasks_about"), tools: newTaskButton() }),
      list.total === 0 && empty("tasks", t("no_tasks"), t("no_tasks_hint")),
      .../** @type {const} */ (["waiting", "open", "ended"]).map((part) => {
        const entries = list.items.filter((entry) => entry.part === part);
        const drawn = entries.map((entry) => ("task" in entry ? taskRow(entry.task) : ticketRow(entry.ticket)));
        return rows(t(`work_${part}`), drawn);
      }),
      pager(list, (to) => `#/tasks/${to}`),
    ],
  );

/** @param {string} title @param {HTMLElement[]} drawn */
const rows = (title, drawn) => drawn.length > 0 && section(title, h("div", "panel rows work", drawn));

/** @param {string} href @param {Child} face @param {string} title @param {string[]} about @param {Child} pills */
const row = (href, face, title, about, pills) =>
  h(
    "a",
    { href, "data-key": href },
    face,
    h("span", "grows", h("span", "", title), h("small", "", about.join(" · "))),
    h("span", "work-state", pills),
  );

/** @param {Task} task */
function taskRow(task) {
  const { id, hub_id, title, giver, worker, changed_at } = task;
  const isFromHub = giver !== "wecrew" && giver.party.channel === "hub" && hub_id;
  const from = isFromHub ? `${actorName(giver)} ${hub_id.replace(UUID_TAIL, "…")}` : actorName(giver);
  const about = [`#${id}`, `${from} → ${nameOf(worker)}`, lately(changed_at)];
  return row(`#/task/${id}`, avatar(worker), title, about, taskPill(task));
}

/** @param {Ticket} ticket */
function ticketRow(ticket) {
  const { id, title, opener, members, opened_at, closed_at } = ticket;
  const workers = [...new Set(members.map((task) => nameOf(task.worker)))].join(" ");
  const about = [t("ticket_number", id), `${nameOf(opener)} → ${workers}`, lately(closed_at ?? opened_at)];
  return row(`#/ticket/${id}`, avatar(opener), title, about, ticketPills(ticket));
}

/**
 * A part of a page that is drawn by itself, so that live progress leaves the diffs and the timeline alone.
 * @template T
 * @param {(data: T) => Child} draw
 */
function region(draw) {
  const node = h("div");
  return { node, paint: painter(node, draw) };
}

/** Makes the parts that the pages of a task and of a ticket share. */
function courseRegions() {
  const asked = region((/** @type {Moment[]} */ open) => {
    const lines = open.flatMap((it) => (it.kind === "question" ? [drawLine(it.line, "")] : []));
    return lines.length > 0 && section(t("work_waiting"), h("div", "asked", lines));
  });
  const running = region(
    (/** @type {Progress[]} */ all) => all.length > 0 && section(t("task_progress"), all.map(progress)),
  );
  const history = region((/** @type {[Moment[], Task[], Task[], Ticket?]} */ [moments, own, handedOn, ticket]) => [
    rows(t("handed_on"), handedOn.map(taskRow)),
    timeline(moments, [...own, ...handedOn], ticket),
  ]);
  const paint = (/** @type {Course} */ course, /** @type {Task[]} */ own, /** @type {Ticket | undefined} */ ticket) => {
    asked.paint(course.moments.filter(isOpenQuestion));
    running.paint(course.running);
    history.paint([course.moments, own, course.handed_on, ticket]);
  };
  return { asked: asked.node, running: running.node, history: history.node, paint };
}

/** @param {Progress} progress */
function progress({ line, todos, draft, retrying }) {
  const answer = drawLine(line, "");
  if (line.call_count <= MOST_OPEN_CALLS) answer.querySelector("details.calls")?.setAttribute("open", "");
  if (draft) answer.querySelector("[data-draft]:empty")?.append(prose(draft));
  return h("div", "progress", todos.length > 0 && todoList(todos), answer, retrying && h("p", "trouble", retrying));
}

/** @param {Todo[]} todos */
function todoList(todos) {
  const item = (/** @type {Todo} */ { text, stage }) =>
    h(
      "li",
      stage,
      h("span", "todo-mark", stage === "completed" ? icon("check") : stage === "in_progress" && h("span", "spinner")),
      h("span", "unseen", `${t(`todo_${stage}`)}: `),
      h("span", "", text),
    );
  const done = todos.filter(({ stage }) => stage === "completed").length;
  return h("div", "panel todos", h("p", "faint", t("todos_done", done, todos.length)), h("ul", "", todos.map(item)));
}

/** @param {number} id @returns {View} */
function ticketPage(id) {
  const course = courseRegions();
  const head = region((/** @type {[Ticket, boolean]} */ [ticket, mayClose]) => {
    const about = [
      h("span", "", t("ticket_number", id)),
      named(ticket.opener),
      h("span", "", moment(ticket.opened_at)),
    ];
    return [
      heading(ticket.title, { back: "#/tasks", about }),
      h("div", "ticket-state", ticketPills(ticket), mayClose && closeTicketButton(ticket)),
    ];
  });
  const members = region((/** @type {Task[]} */ tasks) => rows(t("ticket_members"), tasks.map(taskRow)));
  const refresh = async () => {
    /** @type {TicketPage} */
    const found = await api(`tickets/${id}`);
    head.paint([found.ticket, found.may_close]);
    members.paint(found.ticket.members);
    course.paint(found, found.ticket.members, found.ticket);
  };
  const parts = [head.node, course.asked, members.node, course.running, course.history];
  return { node: h("main", "page", h("div", "sheet", parts)), refresh };
}

/** @param {number} id @param {number} at  The page of its changed files. @returns {View} */
function taskPage(id, at) {
  const course = courseRegions();
  const head = region((/** @type {Task} */ task) => {
    const { worker, hub_id, parent, ticket } = task;
    const about = [
      named(worker, giverPeer(task)),
      hub_id && h("code", "", hub_id),
      parent !== null && h("a", { href: `#/task/${parent}` }, t("task_part_of", parent)),
      ticket !== null && h("a", { href: `#/ticket/${ticket}` }, t("ticket_number", ticket)),
    ];
    return [
      heading([t("task_number", id), taskPill(task)], { back: "#/tasks", about }),
      h("p", "task-objective", task.title),
    ];
  });
  const standing = region(review);
  const files = region((/** @type {[ChangedFiles, string]} */ [changes, worker]) => {
    const list = changedFiles(changes, (to) => `#/task/${id}/${to}`, worker);
    return h("div", "changed-files", section(t("changes"), list));
  });
  /** @type {number | null} */
  let filesShown = null;
  let fileCount = 0;
  const refresh = async () => {
    /** @type {Course & Standing} */
    const { handed_on, running, moments, ...found } = await api(`tasks/${id}`);
    if (found.files_changed_at !== filesShown) {
      /** @type {ChangedFiles} */
      const changes = await api(`tasks/${id}/changes?page=${at}`);
      files.paint([changes, found.task.worker.name]);
      [filesShown, fileCount] = [found.files_changed_at, changes.total + changes.unlisted];
    }
    head.paint(found.task);
    standing.paint({ ...found, fileCount });
    course.paint({ handed_on, running, moments }, [found.task], undefined);
  };
  const parts = [head.node, course.asked, course.running, standing.node, course.history, files.node];
  return { node: h("main", "page", h("div", "sheet", parts)), refresh };
}
