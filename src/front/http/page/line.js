// One message.

/** @import { Answer, Call, Line, Reply, Request, SentFile } from "./types/talks.js" */
import { api, linkToken } from "./api.js";
import { tally } from "./diff.js";
import { h } from "./dom.js";
import { fileButton } from "./files.js";
import { clock, compact, cost, moment, tokens, took } from "./format.js";
import { icon } from "./icons.js";
import { drafts } from "./live.js";
import { attempt, fold, pill, timer, toast } from "./parts.js";
import { avatar, named } from "./party.js";
import { ownTalkAt } from "./own-talk.js";
import { sessionOf } from "./places.js";
import { prose } from "./prose.js";
import { askedAbout, choices } from "./question.js";
import { t } from "./i18n.js";

/** An answer keeps its key when it is finished and stored. @param {Line} line */
export const keyOf = (line) =>
  `${line.kind}-${line.kind === "question" ? line.question : "turn" in line ? line.turn : line.id}`;

/**
 * @param {Line} line
 * @param {string} side  The session from whose side it is seen. Its messages are on the right.
 * @param {boolean} [isWithOwner]  The owner's messages are on the right instead, as on their phone.
 */
export function drawLine(line, side, isWithOwner = false) {
  if (line.kind === "request" && (!(line.html || line.files.length) || typeof line.cause === "object"))
    return occasion(line, side);
  const [isOwn, isWecrews] = [line.from.peer === side, line.kind === "reply"];
  const name = isWecrews ? h("span", "name", "wecrew") : named(line.from, isOwn ? undefined : side);
  return h(
    "article",
    `line is-${line.kind} ${isOwn ? "own" : "other"} ${(isWithOwner ? line.from.channel : isOwn) ? "right" : ""}`,
    isWecrews ? h("span", "avatar of-chat", icon("spark")) : avatar(line.from),
    h("div", "said", h("div", "byline", name, h("time", { title: moment(line.at) }, clock(line.at))), body(line)),
  );
}

/** @param {Line} line */
function body(line) {
  if (line.kind === "request") return request(line);
  if (line.kind === "answer") return answer(line);
  if (line.kind === "reply") return reply(line);
  if (line.kind === "command") return [h("div", "bubble", line.html && prose(line.html), line.files.map(file))];
  return [asking(line)];
}

/** @param {SentFile} file */
const file = ({ name, path, is_picture }) =>
  path
    ? fileButton(path, name || t("attachment"), is_picture)
    : h("span", "attachment", icon("file"), name || t("attachment"));

/** @param {Reply} line */
const reply = ({ html, files, footer }) => [
  h("div", "bubble", html && prose(html), files.map(file)),
  footer && h("div", "facts", prose(footer)),
];

/** @param {Answer} line */
function retryButton({ turn, from }) {
  const retry = async () => {
    toast((await api(`turns/${turn}/retry`, {})).text);
    location.hash = ownTalkAt(sessionOf(from) ?? 0);
  };
  const button = h(
    "button",
    { class: "button small", onclick: () => attempt(button, retry) },
    icon("again"),
    t("retry"),
  );
  return button;
}

/** @param {Request} line */
const additions = (line) =>
  line.added &&
  fold(
    `added-${line.turn}`,
    "tag",
    [icon("spark"), t("added")],
    h("pre", { class: "added-text", tabindex: 0 }, line.added),
  );

/** @param {Request} line */
const taskLink = (line) =>
  !linkToken &&
  line.task !== null &&
  h("a", { class: "pill", href: `#/task/${line.task}` }, t("task_number", line.task));

/** @param {Request} line */
const waiting = ({ state }) =>
  (state === "queued" || state === "urgent" || state === "held" || state === "merged" || state === "dropped") &&
  pill("", t(`turn_${state}`));

/** What set a turn off, when that was nobody's message. @param {Request} line @param {string} side */
function occasion(line, side) {
  const { cause, from, outcome } = line;
  const kind = typeof cause === "string" ? cause : "receipt" in cause ? "receipt" : "carry_on";
  const summary = [
    icon(kind === "receipt" ? "reply" : "clock"),
    t(`cause_${kind}`),
    !from.channel && named(from, side),
    (outcome === "failed" || outcome === "cancelled" || outcome === "blocked") &&
      pill(outcome === "blocked" ? "waiting" : "failed", t(`task_${outcome}`)),
    waiting(line),
  ];
  const content = h("div", "panel", prose(line.html), h("div", "tags", taskLink(line), additions(line)));
  return h(
    "article",
    "occasion",
    line.html || line.added ? fold(`occasion-${line.turn}`, "tag", summary, content) : pill("", ...summary),
  );
}

/** @param {Request} line */
function request(line) {
  const files = line.files.map(file);
  const cause = (line.cause === "desk" || line.cause === "schedule") && pill("", t(`cause_${line.cause}`));
  return [
    h("div", "bubble", line.quoted && h("blockquote", "quoted", line.quoted), line.html && prose(line.html), files),
    h("div", "tags", cause, waiting(line), taskLink(line), additions(line)),
  ];
}

/** @param {Answer} line */
function answer(line) {
  const { turn, state, changes, usage, started_at } = line;
  const isLive = line.id === null;
  const draft = h("div", { class: "draft", "data-draft": turn, ondraft: () => showDraft() });
  const showDraft = () => draft.replaceChildren(drafts.has(turn) ? prose(drafts.get(turn) ?? "") : "");
  showDraft();
  const activity = h(
    "div",
    `activity ${state}`,
    h("span", "dots", h("i"), h("i"), h("i")),
    t(state === "asking" ? "session_waiting" : "session_working"),
    timer(line.at),
  );
  const isSilent = !isLive && !line.html && !line.trouble && line.files.length === 0 && h("p", "faint", t("no_text"));
  const facts = [
    line.model,
    tokens(usage) > 0 && `${compact(tokens(usage))} tokens · ${cost(usage)}`,
    started_at !== null && took(line.at - started_at),
  ];
  const link = (/** @type {string} */ kind, /** @type {import("./dom.js").Child} */ content) =>
    h(linkToken ? "span" : "a", { class: kind, href: !linkToken && `#/turn/${turn}` }, content);
  return [
    line.call_count > 0 && calls(line),
    h(
      "div",
      `bubble ${state === "failed" || state === "stopped" || state === "cut_off" ? "broke-off" : ""}`,
      line.html && prose(line.html),
      isLive && [draft, activity],
      isSilent,
      line.files.map(file),
      line.trouble && h("p", "trouble", line.trouble),
    ),
    h(
      "div",
      "tags",
      (state === "failed" || state === "stopped" || state === "cut_off") && pill("failed", t(`turn_${state}`)),
      line.can_retry && !linkToken && retryButton(line),
      changes && link("pill", [icon("file"), t("files_changed", changes.files), tally(changes)]),
      !isLive && link("facts", facts.filter(Boolean).join(" · ")),
    ),
  ];
}

/** Agents put the server's name in front of a tool's. @param {Call} call */
const toolName = ({ name }) => name.replace(/^mcp_+wecrew_+/, "");

/** @param {Answer} line */
function calls({ id, turn, calls: listed, call_count }) {
  const row = (/** @type {Call} */ call) => {
    const mark =
      call.ended_at !== null
        ? icon(call.failed ? "close" : "check")
        : id === null
          ? h("span", "spinner")
          : icon("stop");
    const time =
      call.ended_at !== null
        ? h("time", "", took(call.ended_at - call.started_at))
        : id === null && timer(call.started_at);
    return h(
      "a",
      { class: `call ${call.failed ? "failed" : ""}`, href: `#/call/${call.id}` },
      mark,
      h("b", "", toolName(call)),
      h("code", "", call.gist),
      time,
    );
  };
  const running = id === null ? listed.findLast((call) => call.ended_at === null) : undefined;
  // A call with nothing better to show has its arguments as JSON.
  const names = running && !running.gist.startsWith("{") ? running.gist : [...new Set(listed.map(toolName))].join(", ");
  const summary = [
    running ? h("span", "spinner") : icon("terminal"),
    t("tool_calls", call_count),
    h("code", "", names),
  ];
  const earlier = call_count > listed.length && h("p", "call faint", t("earlier_calls", call_count - listed.length));
  return fold(`calls-${turn}`, "calls", summary, h("div", "panel", earlier, listed.map(row)));
}

/** @param {Line & { kind: "question" }} line */
function asking(line) {
  if (line.approval === null) return h("div", `bubble ${line.open ? "asks" : ""}`, prose(line.html), choices(line));
  const title = h(
    "h2",
    "",
    icon("shield"),
    t("approval"),
    h("a", { href: `#/approval/${line.approval}` }, t("details")),
  );
  return h(
    "div",
    `bubble approval ${line.open ? "asks" : ""}`,
    title,
    askedAbout(line.title, line.call),
    choices(line),
  );
}
