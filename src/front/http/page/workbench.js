// The controls with which the owner gives a task, and rules on a task or a ticket.

/** @import { Standing, Ticket } from "./types/tasks.js" */
import { api } from "./api.js";
import { action, drasticAction, facts } from "./controls.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { draftOf, keepDraft, kept } from "./drafts.js";
import { cost, tokens } from "./format.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { form, pill, toast } from "./parts.js";
import { prose } from "./prose.js";

export const newTaskButton = () => action("new-task", [icon("plus"), t("new_task")], askForTask, "primary");

/**
 * Returns the hub's id for an order. The same order keeps its id until it is known to have arrived, so that sending it
 * again after a lost reply makes no second task.
 * @param {object} order
 */
function idOf(order) {
  const [text, earlier] = [JSON.stringify(order), JSON.parse(draftOf("task-sent") ?? "null")];
  const id = earlier?.text === text ? earlier.id : `web-${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;
  keepDraft("task-sent", JSON.stringify({ text, id }));
  return id;
}

async function askForTask() {
  /** @type {{ workspaces: { workspace: string }[] }} */
  const { workspaces } = await api("/api/hub/workspaces");
  const send = async (/** @type {Record<string, string>} */ { objective, workspace, constraints }) => {
    const order = {
      objective,
      workspace: workspace.trim() || undefined,
      constraints: constraints.split("\n").filter((line) => line.trim()),
    };
    const task = await api("tasks", { taskId: idOf(order), ...order });
    keepDraft("task-sent", null);
    dialog.close();
    location.hash = `#/task/${task.number}`;
  };
  const objective = h("textarea", { name: "objective", rows: 4, required: true, autofocus: true });
  const folder = h("input", {
    name: "workspace",
    list: "workspaces",
    value: workspaces.length === 1 && workspaces[0].workspace,
    placeholder: "~/project",
    autocapitalize: "off",
    spellcheck: "false",
  });
  const known = workspaces.map(({ workspace }) => h("option", { value: workspace }));
  const fields = form(
    "fields",
    send,
    h("label", "", t("objective"), kept("task-objective", objective)),
    h("label", "", t("workspace"), kept("task-workspace", folder)),
    h("datalist", { id: "workspaces" }, known),
    h("label", "", t("constraints"), kept("task-constraints", h("textarea", { name: "constraints", rows: 2 }))),
    h("button", "button primary", t("hand_it_over")),
  );
  const dialog = openDialog(t("new_task"), fields);
}

/** @param {Ticket} ticket */
export const closeTicketButton = ({ id }) =>
  drasticAction("close-ticket", t("close_ticket"), t("close_ticket_warning"), () => api(`tickets/${id}/close`, {}));

/**
 * Draws a task's facts, what holds it up, and what the owner can do about it.
 * @param {Standing & { fileCount: number }} standing
 */
export function review(standing) {
  const { task, workspace, attempts, usage, fileCount, artifacts, report, question, problem } = standing;
  const artifact = (/** @type {Standing["artifacts"][0]} */ { path, kind }) =>
    h("p", "artifact", pill(`of-${kind}`, t(`file_${kind}`)), h("code", "", path.replace(`${workspace}/`, "")));
  return h(
    "div",
    "panel review",
    facts(
      [t("workspace"), workspace && h("code", "", workspace)],
      [t("attempts"), String(attempts)],
      [t("cost"), tokens(usage) > 0 && cost(usage)],
      [t("changes"), fileCount > 0 && h("a", { href: `#/task/${task.id}/1` }, t("files_changed", fileCount))],
      [t("artifacts"), artifacts.length > 0 && artifacts.map(artifact)],
    ),
    report && h("div", "report", prose(report)),
    question && h("div", "need", prose(question)),
    problem && h("p", "trouble verbatim", problem),
    rulings(standing),
  );
}

/** @param {Standing} standing */
function rulings({ task: { id, title, state, changed_at }, may, question }) {
  const path = `tasks/${id}/ruling`;
  const consequence = t(state === "needs_review" ? "cancel_finished_warning" : "cancel_task_warning");
  const warning = `#${id} ${title}\n\n${consequence}`;
  const cancel = may.cancel && drasticAction("cancel", t("cancel_task"), warning, () => api(path, { verb: "cancel" }));
  if (!may.accept && !may.send_back) return cancel && h("div", "buttons", cancel);

  const label = t(question ? "own_words" : may.accept ? "evidence_or_feedback" : "feedback");
  const field = kept(`ruling-${id}`, h("textarea", { name: "words", rows: 2 }));
  // A redraw keeps the old field, so all that depends on the task's state is outside it.
  const needsWords = (/** @type {Event} */ event) => {
    const shown = node.querySelector("textarea");
    if (!shown || shown.value.trim() || !(question || may.accept)) return;
    event.preventDefault();
    shown.focus();
    toast(t(question ? "own_words" : "feedback_needed"));
  };
  const accept = h("button", { class: "button primary", value: "accept", "data-key": "accept" }, t("accept"));
  const sendBack = h(
    "button",
    { class: `button ${may.accept ? "" : "primary"}`, value: "send_back", "data-key": "back", onclick: needsWords },
    t(question ? "respond" : may.accept ? "send_back" : "try_task_again"),
  );
  const node = form(
    "fields",
    ({ words }, verb) => api(path, { verb, words, seen: changed_at }),
    h("label", "", label, field),
    h("div", "buttons", may.accept && accept, may.send_back && sendBack, cancel),
  );
  return node;
}
