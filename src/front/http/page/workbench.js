// Gives the hub a task and rules on the result, through the API that scripts use.

/** @import { HubTask, Task } from "./types/tasks.js" */
import { api } from "./api.js";
import { h } from "./dom.js";
import { money } from "./format.js";
import { icon } from "./icons.js";
import { attempt, form, iconButton } from "./parts.js";
import { t } from "./i18n.js";

/** @param {string} key */
const pathOf = (key) => `/api/hub/tasks/${encodeURIComponent(key)}`;

/** @param {Task} task @returns {Promise<HubTask | undefined>} */
export const hubTask = async ({ hub_id }) => (hub_id === null ? undefined : api(`${pathOf(hub_id)}?detail=brief`));

export function newTaskButton() {
  const button = h(
    "button",
    { class: "button primary", onclick: () => attempt(button, askForTask) },
    icon("plus"),
    t("new_task"),
  );
  return button;
}

async function askForTask() {
  /** @type {{ workspaces: { workspace: string }[] }} */
  const { workspaces } = await api("/api/hub/workspaces");
  // Chosen now, so that sending again after a lost answer makes no second task.
  const taskId = `web-${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;
  const send = async (/** @type {Record<string, string>} */ { objective, workspace, constraints }) => {
    const lines = constraints.split("\n").filter((line) => line.trim());
    const task = await api("/api/hub/tasks", {
      taskId,
      objective,
      workspace: workspace.trim() || undefined,
      constraints: lines,
    });
    dialog.close();
    location.hash = `#/task/${task.number}`;
  };
  const fields = form(
    "fields",
    send,
    h("label", "", t("objective"), h("textarea", { name: "objective", rows: 4, required: true, autofocus: true })),
    h(
      "label",
      "",
      t("workspace"),
      h("input", {
        name: "workspace",
        list: "workspaces",
        value: workspaces.length === 1 && workspaces[0].workspace,
        placeholder: "~/project",
      }),
    ),
    h(
      "datalist",
      { id: "workspaces" },
      workspaces.map(({ workspace }) => h("option", { value: workspace })),
    ),
    h("label", "", t("constraints"), h("textarea", { name: "constraints", rows: 2 })),
    h("button", "button primary", t("hand_it_over")),
  );
  const top = h(
    "header",
    "",
    h("h2", "", t("new_task")),
    iconButton("close", t("close"), () => dialog.close()),
  );
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { class: "titled", onclose: () => dialog.remove() }, top, fields);
  document.body.appendChild(dialog).showModal();
}

/** @param {HubTask} task */
export function review({ taskId, status, workspace, attempt: count, blockers, artifacts, cost }) {
  const act = (/** @type {Record<string, string>} */ { words }, /** @type {string} */ verb) =>
    api(
      `${pathOf(taskId)}/${verb}`,
      { accept: { evidence: words }, continue: { feedback: words }, respond: { answer: words } }[verb] ?? {},
    );
  const isAsking = blockers.some(({ kind }) => kind === "question");
  const verbs = [
    status === "needs_review" && h("button", { class: "button primary", value: "accept" }, t("accept")),
    isAsking && h("button", { class: "button primary", value: "respond" }, t("respond")),
    !isAsking &&
      ["needs_review", "blocked", "failed"].includes(status) &&
      h("button", { class: "button", value: "continue" }, t("send_back")),
  ].filter(Boolean);
  const isOpen = ["queued", "working", "blocked", "needs_review"].includes(status);
  const cancel =
    isOpen && h("button", { class: "button danger", value: "cancel", formnovalidate: true }, t("cancel_task"));
  const placeholder = t(isAsking ? "own_words" : status === "needs_review" ? "evidence_or_feedback" : "feedback");
  const words =
    verbs.length > 0 &&
    h("textarea", {
      name: "words",
      rows: 2,
      required: true,
      placeholder,
      "aria-label": placeholder,
      "data-key": "ruling",
    });
  const facts = [
    [t("workspace"), h("code", "", workspace)],
    [t("attempts"), String(count)],
    [t("cost"), cost.usd === null ? t("cost_unknown") : `$${money(cost.usd)}`],
    ...(artifacts.length
      ? [[t("artifacts"), artifacts.map(({ path }) => h("code", "", path.replace(`${workspace}/`, "")))]]
      : []),
  ];
  return h(
    "div",
    "panel review",
    h(
      "dl",
      "",
      facts.flatMap(([name, value]) => [h("dt", "", name), h("dd", "", value)]),
    ),
    blockers.map(({ text, options }) =>
      h("p", "trouble verbatim", [text, ...options.map((option, at) => `${at + 1}. ${option}`)].join("\n")),
    ),
    (words || cancel) && form("fields", act, words, h("div", "buttons", verbs, cancel)),
  );
}
