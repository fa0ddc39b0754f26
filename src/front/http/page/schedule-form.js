// The dialog in which a schedule is made or edited.

/** @import { Child } from "./dom.js" */
/** @import { Choices, Schedule, ScheduleForm, Timing } from "./types/schedules.js" */
import { Refusal, api } from "./api.js";
import { discardButton } from "./controls.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { kept } from "./drafts.js";
import { t } from "./i18n.js";
import { oneAtATime } from "./live.js";
import { form, toast } from "./parts.js";
import { nameOf } from "./party.js";

/** @param {string} [session]  The id of the session that is to carry it out. */
export async function newSchedule(session) {
  /** @type {Choices} */
  const choices = await api("schedules/choices");
  const name = choices.sessions.find(({ peer }) => peer === `s${session}`)?.name ?? null;
  if (session && !name) throw new Refusal(404, t("session_takes_no_schedule"));
  const blank = { when: "", text: "", session: name, chat: null, only_if_wrong: false, check: null };
  return openForm(`schedule:new:${session ?? ""}`, { ...blank, kind: name ? "prompt" : "remind" }, choices);
}

/** @param {Schedule} schedule @param {ScheduleForm} values */
export const editSchedule = async (schedule, values) =>
  openForm(`schedule:${schedule.id}`, values, await api(`schedules/choices?schedule=${schedule.id}`), schedule);

/**
 * @param {string} key  The prefix of its drafts.
 * @param {ScheduleForm} values
 * @param {Choices} choices
 * @param {Schedule} [edited]
 */
function openForm(key, values, choices, edited) {
  const line = (/** @type {"when" | "check"} */ name, /** @type {string} */ placeholder) =>
    kept(`${key}:${name}`, h("input", { name, value: values[name], placeholder, autocomplete: "off" }));
  const select = (/** @type {string} */ name, /** @type {string} */ value, /** @type {string[][]} */ options) => {
    const nodes = options.map(([id, label]) => h("option", { value: id, selected: id === value }, label));
    const node = kept(`${key}:${name}`, h("select", { name }, nodes));
    // The draft may name a session or a chat that is gone.
    if (node.selectedIndex < 0) node.value = value;
    return node;
  };
  const when = line("when", t("when_examples"));
  const text = kept(`${key}:text`, h("textarea", { name: "text", rows: 3, required: true }, values.text));
  const kind = select("kind", values.kind, [
    ["remind", t("kind_remind")],
    ["prompt", t("kind_prompt")],
  ]);
  const names = new Set([...choices.sessions.map(({ name }) => name), ...(values.session ? [values.session] : [])]);
  const session = select("session", values.session ?? "", [
    ["", t("fresh_session")],
    ...[...names].map((name) => [name, `.${name}`]),
  ]);
  const chat = select("chat", String(values.chat ?? ""), [
    ...(edited?.is_owners === false ? [] : [["", t("the_default_chat", nameOf(choices.default_chat))]]),
    ...choices.chats.map((party) => [String(party.id), nameOf(party)]),
  ]);
  const reports = select("reports", values.only_if_wrong ? "if_wrong" : "always", [
    ["always", t("reports_always")],
    ["if_wrong", t("reports_if_wrong")],
  ]);
  const forTasks = h(
    "div",
    "fields",
    h("div", "pair", field(t("schedule_session"), session), field(t("schedule_reports"), reports)),
    field(t("check_field"), line("check", "curl -fs localhost:8080/health"), h("small", "", t("check_hint"))),
  );
  const showKind = () => (forTasks.hidden = kind.value !== "prompt");
  kind.addEventListener("input", showKind);
  showKind();
  when.required = when.autofocus = true;

  const save = async (/** @type {Record<string, string>} */ fields) => {
    const isTask = fields.kind === "prompt";
    const wanted = {
      when: fields.when,
      kind: fields.kind,
      text: fields.text,
      chat: fields.chat ? Number(fields.chat) : null,
      session: (isTask && fields.session) || null,
      only_if_wrong: isTask && fields.reports === "if_wrong",
      check: (isTask && fields.check) || null,
    };
    const reply = await api("schedules", { edited: edited && [edited.id, edited.revision], form: wanted });
    dialog.close();
    toast(reply.text);
  };
  const dialog = openDialog(
    t(edited ? "edit_schedule" : "new_schedule"),
    form(
      "fields schedule-form",
      save,
      h("div", "", field(t("when_field"), when), understanding(when, edited)),
      h("div", "pair", field(t("kind_field"), kind), field(t("schedule_told"), chat)),
      field(t("text_field"), text),
      forTasks,
      h("div", "buttons", h("button", "button primary", t("save")), discardButton()),
    ),
  );
  return dialog;
}

/** @param {string} label @param {Child[]} children */
const field = (label, ...children) => h("label", "", label, ...children);

/**
 * Shows how the daemon understands the time, as it is typed.
 * @param {HTMLInputElement} when
 * @param {Schedule} [edited]
 */
function understanding(when, edited) {
  const node = h("p", { class: "timing", id: "timing", role: "status" });
  const show = (/** @type {string} */ kind, /** @type {string} */ words) => {
    node.className = `timing ${kind}`;
    node.textContent = words;
  };
  const update = oneAtATime(async () => {
    if (!when.value.trim()) return show("", t("when_hint"));
    const query = new URLSearchParams({ when: when.value, ...(edited && { schedule: String(edited.id) }) });
    /** @type {Timing} */
    const timing = await api(`schedules/timing?${query}`).catch((error) => ({ why: error.message }));
    if ("why" in timing) return show("is-unclear", timing.why);
    const runs = [...timing.runs, ...(timing.has_more ? ["…"] : [])].join(" · ");
    show("is-clear", t(timing.runs.length === 1 ? "runs_once" : "runs_at", runs, timing.zone));
  });
  when.setAttribute("aria-describedby", node.id);
  when.addEventListener("input", update);
  update();
  return node;
}
