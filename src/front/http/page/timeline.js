// Draws what has happened to tasks, in order.

/** @import { Child } from "./dom.js" */
/** @import { Icon } from "./icons.js" */
/** @import { Actor, Moment, Task, TaskState, Ticket } from "./types/tasks.js" */
import { h } from "./dom.js";
import { moment } from "./format.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { drawLine } from "./line.js";
import { pill, section } from "./parts.js";
import { nameOf, named } from "./party.js";
import { spotAt } from "./places.js";
import { prose } from "./prose.js";

/** @typedef {"" | "good" | "bad" | "pending"} Tone */

/** @type {Record<TaskState, [Icon, Tone]>} */
const MARKS = {
  queued: ["clock", ""],
  working: ["clock", ""],
  blocked: ["clock", "pending"],
  needs_review: ["clock", "pending"],
  accepted: ["check", "good"],
  returned: ["check", "good"],
  failed: ["close", "bad"],
  cancelled: ["stop", ""],
};

/** @param {TaskState} state */
export const statePill = (state) => pill(state === "returned" ? "accepted" : state, t(`task_${state}`));

/** The peer of the session that gave a task, if one did. @param {Task} task */
export const giverPeer = ({ giver, hub_id }) => (giver === "wecrew" || hub_id !== null ? undefined : giver.party.peer);

/** @param {Actor} who */
export const actorName = (who) => (who === "wecrew" ? who : nameOf(who.party));

/** @param {Actor} who @param {string} [towards] */
const actor = (who, towards) => (who === "wecrew" ? h("span", "name", who) : named(who.party, towards));

/** @param {[Icon, Tone]} mark @param {Child} title @param {Child} [content] */
const step = ([name, tone], title, content) =>
  h("li", "", h("span", `mark ${tone}`, icon(name)), h("h3", "", title), content);

/** @param {string} html @param {string | null} [problem] */
const words = (html, problem) =>
  (html || problem) && h("div", "panel", problem && h("p", "trouble verbatim", problem), html && prose(html));

/** A question that is still open is shown above the timeline. @param {Moment} it */
export const isOpenQuestion = (it) => it.kind === "question" && it.line.open;

/** @param {Moment[]} moments @param {Task[]} tasks @param {Ticket} [ticket] */
export function timeline(moments, tasks, ticket) {
  const steps = moments.map((it) => {
    const task = tasks.find(({ id }) => id === it.task);
    return task && !isOpenQuestion(it) && drawMoment(it, task, tasks.length > 1);
  });
  return section(t("timeline"), h("ol", "timeline", steps, ticket && closing(ticket)));
}

/** @param {Ticket} ticket */
function closing({ closed_at, closer, conclusion }) {
  if (closed_at === null) return undefined;
  const title = closer ? [actor(closer), t("moment_closed")] : [t("ticket_closed")];
  return step(["lock", ""], [...title, h("time", "", moment(closed_at))], words(conclusion));
}

/** @param {Moment} it @param {Task} task @param {boolean} isOneOfMany */
function drawMoment(it, task, isOneOfMany) {
  const worker = named(task.worker, giverPeer(task));
  const by = it.by && actor(it.by, task.worker.peer);
  const time = it.spot ? h("a", { class: "when", href: spotAt(it.spot) }, moment(it.at)) : h("time", "", moment(it.at));
  const onclick = () => point(`hand-over-${task.id}`);
  const origin = isOneOfMany && h("button", { class: "pill", onclick }, t("task_number", task.id));
  const content = words(it.html, it.problem);
  switch (it.kind) {
    case "hand_over": {
      const link = isOneOfMany && h("a", { class: "pill", href: `#/task/${task.id}` }, t("task_number", task.id));
      const node = step(["forward", ""], [by, t("moment_hand_over"), worker, link, time], content);
      return Object.assign(node, { id: `hand-over-${task.id}` });
    }
    case "sent_back":
    case "reminder":
      return step(["again", "pending"], [by, t(`moment_${it.kind}`), worker, origin, time], content);
    case "follow_up":
    case "answer":
      return step(["forward", ""], [by, t(`moment_${it.kind}`), worker, origin, time], content);
    case "note":
      return step(["note", ""], [worker, t("moment_note"), origin, time], content);
    case "question": {
      const kind = it.line.approval === null ? "question" : "approval";
      const title = [worker, t(`moment_${kind}`), origin, time];
      return step([kind === "question" ? "talks" : "shield", ""], title, drawLine(it.line, ""));
    }
    case "report": {
      const { ended } = it;
      const end =
        (ended === "failed" || ended === "stopped" || ended === "cut_off") && pill("failed", t(`turn_${ended}`));
      return step(["reply", end ? "bad" : ""], [worker, t("moment_report"), end, origin, time], content);
    }
    case "receipt":
      return step(MARKS[it.state], [worker, t("moment_receipt"), statePill(it.state), origin, time], content);
    case "state": {
      const { state } = it;
      const isRuling = by && (state === "accepted" || state === "cancelled");
      const title = isRuling ? [by, t(`moment_${state}`), worker] : [worker, statePill(state)];
      return step(MARKS[state], [...title, origin, time], content);
    }
  }
}

/** @param {string} id */
function point(id) {
  document.querySelector(".is-found")?.classList.remove("is-found");
  document.getElementById(id)?.classList.add("is-found");
  document.getElementById(id)?.scrollIntoView({ behavior: "smooth", block: "start" });
}
