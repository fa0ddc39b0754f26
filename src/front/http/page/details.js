// A turn, a tool call or an approval in full, for the owner or for whoever has a link.

/** @import { Spot, View, Views } from "./types/common.js" */
/** @import { Approval, CallInFull, Transcript } from "./types/details.js" */
import { api, linkToken } from "./api.js";
import { atChangedFiles, changedFiles, fileDiff, patch } from "./diff.js";
import { h } from "./dom.js";
import { moment, took } from "./format.js";
import { icon } from "./icons.js";
import { drawLine } from "./line.js";
import { heading, page, pill, section } from "./parts.js";
import { nameOf, named } from "./party.js";
import { here, spotAt } from "./places.js";
import { codeBlock } from "./prose.js";
import { askedAbout, choices } from "./question.js";
import { t } from "./i18n.js";

/** @type {Views} */
export const detailViews = {
  turn: (id, at) => {
    const draw = (/** @type {Transcript} */ shown) => transcript(shown, (to) => `#/turn/${id}/${to}`);
    const view = page(() => api(`turns/${Number(id)}?page=${Number(at) || 1}`), draw);
    return at ? atChangedFiles(view) : view;
  },
  call: (id) => page(() => api(`calls/${Number(id)}`), call),
  approval: (id) => page(() => api(`approvals/${Number(id)}`), call),
};

/** @param {number} [callId]  One of the shared turn's. @returns {View} */
export function sharedPage(callId) {
  const draw = (/** @type {{ transcript: Transcript } | { call: CallInFull }} */ shown) =>
    "call" in shown ? call(shown.call) : transcript(shown.transcript, (to) => `#/files/${to}`);
  const at = here()[0] === "files" && Number(here()[1]);
  const view = page(() => api(callId ? `shared?call=${callId}` : `shared?page=${at || 1}`), draw);
  return { ...(at ? atChangedFiles(view) : view), pollMillis: 10_000 };
}

/** @param {Spot | null} spot */
const wayBack = (spot) => (linkToken ? (here()[0] === "call" ? "#/" : null) : spot && spotAt(spot));
const readOnly = () => linkToken && pill("", icon("lock"), t("read_only"));

/** @param {Transcript} transcript @param {(page: number) => string} addressOf  Of a page of its changed files. */
function transcript({ session, lines, is_cut, changes, spot }, addressOf) {
  return [
    heading(named(session), { back: wayBack(spot), about: lines[0] && moment(lines[0].at), tools: readOnly() }),
    h(
      "div",
      "lines",
      is_cut && h("div", "divider", t("earlier_left_out")),
      lines.map((line) => drawLine(line, session.peer)),
    ),
    changes &&
      changes.total + changes.unlisted + changes.undecided > 0 &&
      h("div", "changed-files", section(t("changes"), changedFiles(changes, addressOf))),
  ];
}

/** @param {CallInFull} call */
function call({ session, turn, name, input, edit, changes, has_more_changes, run, output, approval, spot }) {
  const at = run?.started_at ?? approval?.asked_at;
  const about = [
    named(session),
    h("span", "", moment(at ?? 0)),
    run?.ended_at ? h("span", "", took(run.ended_at - run.started_at)) : null,
  ];
  if (!linkToken && turn !== null) about.push(h("a", { href: `#/turn/${turn}` }, t("whole_turn")));
  const state =
    run?.ended_at && approval?.allowed !== false
      ? pill(run.failed ? "failed" : "accepted", t(run.failed ? "turn_failed" : "call_done"))
      : null;
  return [
    heading([h("code", "", name), state], { back: wayBack(spot), about, tools: readOnly() }),
    approval && verdict(approval),
    edit && section(t("the_edit"), h("div", "diff of-edit", patch(edit))),
    section(
      t("input"),
      input.length
        ? input.map(([label, text]) => codeBlock(text, label, label === "command" ? "sh" : ""))
        : h("p", "faint", t("no_text")),
    ),
    run &&
      section(
        t("result"),
        output ? codeBlock(output, "") : h("p", "faint", t(output === null ? "no_result" : "no_text")),
      ),
    (changes.length > 0 || has_more_changes) &&
      section(
        t("changes_of_turn"),
        changes.map(fileDiff),
        has_more_changes &&
          h("p", "faint aside", h("a", { href: linkToken ? "#/files/1" : `#/turn/${turn}/1` }, t("all_changes"))),
      ),
  ];
}

/** @param {Approval} approval */
function verdict({ what, call: whole, outcome, allowed, decided_by, question }) {
  const title = h(
    "h2",
    "",
    icon("shield"),
    t("approval"),
    pill(allowed === null ? "waiting" : allowed ? "accepted" : "failed", outcome),
    decided_by && h("small", "", nameOf(decided_by)),
  );
  return h(
    "div",
    `panel approval ${question ? "asks" : ""}`,
    title,
    askedAbout(what, whole),
    question && choices(question),
  );
}
