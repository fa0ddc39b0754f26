// The list of schedules, with the buttons that control each.

/** @import { Paged, Views } from "./types/common.js" */
/** @import { Schedule } from "./types/schedules.js" */
import { api } from "./api.js";
import { action, change, drasticAction, facts, pageNumber } from "./controls.js";
import { h } from "./dom.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { attempt, empty, heading, page, pager, pill } from "./parts.js";
import { nameOf } from "./party.js";
import { editSchedule, newSchedule } from "./schedule-form.js";

const TONES = {
  active: "accepted",
  paused: "",
  finished: "",
  broken: "failed",
  awaits_permission: "waiting",
  awaits_consent: "waiting",
};

/** @type {Views} */
export const scheduleViews = {
  schedules(kind, what) {
    const view = page(() => api(`schedules?page=${kind === "page" ? pageNumber(what) : 1}`), draw);
    if (kind === "new") attempt(h("div"), () => openFromAddress(what));
    return view;
  },
};

/** Opens the form that the address asks for. Closing it leaves the list's address. @param {string} [session] */
async function openFromAddress(session) {
  const address = location.hash;
  const dialog = await newSchedule(session);
  if (location.hash !== address) dialog.close();
  dialog.addEventListener("close", () => location.hash === address && history.replaceState(null, "", "#/schedules"));
}

/** @param {Paged<Schedule>} schedules */
function draw(schedules) {
  const tools = action("new", [icon("plus"), t("new_schedule")], () => newSchedule(), "primary");
  return [
    heading(t("schedules"), { tools }),
    schedules.total === 0 && empty("clock", t("schedules_are_empty"), t("schedules_about")),
    h("div", "entries", schedules.items.map(entry)),
    pager(schedules, (to) => `#/schedules/page/${to}`),
  ];
}

/** @param {Schedule} schedule */
function entry(schedule) {
  const { name, state, fault, form, told } = schedule;
  const title = form?.when || `${name}.toml`;
  const isTask = form?.kind === "prompt";
  return h(
    "article",
    "panel entry schedule",
    h(
      "header",
      "",
      h("h2", "", title),
      form && pill("", t(`schedule_${form.kind}`)),
      pill(TONES[state], t(`schedule_${state}`)),
      h("small", "", `#${name}`),
    ),
    form?.text && h("p", "verbatim excerpt", form.text),
    fault && h("p", "trouble verbatim", fault),
    facts(
      [t("schedule_next"), schedule.next_run],
      [t("schedule_last"), schedule.last_run],
      [t("schedule_told"), told && (form?.chat ? nameOf(told) : t("the_default_chat", nameOf(told)))],
      [t("schedule_rights"), !schedule.is_owners && t("schedule_is_anothers")],
      [t("schedule_session"), isTask && (form.session ? `.${form.session}` : t("fresh_session"))],
      [t("workspace"), schedule.folder && h("code", "", schedule.folder)],
      [t("schedule_reports"), form?.only_if_wrong && t("reports_if_wrong")],
      [t("schedule_check"), form?.check && h("code", "verbatim", form.check)],
      [t("schedule_file"), fault && h("code", "", schedule.path)],
    ),
    (state === "awaits_permission" || state === "awaits_consent") && h("p", "caution", t(`schedule_${state}_hint`)),
    h("div", "buttons", buttons(schedule, title)),
  );
}

/** @param {Schedule} schedule @param {string} title */
function buttons(schedule, title) {
  const { id, state, form, question } = schedule;
  const control = (/** @type {string} */ verb) => () => change(`schedules/${id}`, { verb });
  const answer = (/** @type {number} */ option) => () => change(`questions/${question}`, { options: [option] });
  // The first button keeps its key as its meaning changes, so the focus stays on it.
  const [first, second] = [`switch-${id}`, `second-${id}`];
  const run = action(second, t("run_schedule"), control("run"));
  const pause = (/** @type {string} */ key) => action(key, t("pause_schedule"), control("pause"));
  const byState = {
    active: [pause(first), run],
    paused: [action(first, t("resume_schedule"), control("resume")), run],
    finished: [run],
    broken: [],
    awaits_consent: [action(first, t("allow_schedule"), control("resume"), "primary"), pause(second)],
    awaits_permission:
      question === null
        ? [action(first, t("ask_about_schedule"), control("resume")), pause(second)]
        : [action(first, t("allow_schedule"), answer(0), "primary"), action(second, t("refuse_schedule"), answer(1))],
  };
  return [
    ...byState[state],
    form && action(`edit-${id}`, t("edit_entry"), () => editSchedule(schedule, form)),
    drasticAction(`remove-${id}`, t("remove_schedule"), t("remove_schedule_hint", title), control("cancel")),
  ];
}
