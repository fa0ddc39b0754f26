// The list of sessions. The chosen one shows its talks.

/** @import { Session, Talk } from "./types/talks.js" */
import { h, painter } from "./dom.js";
import { lately } from "./format.js";
import { icon } from "./icons.js";
import { openNewSession } from "./new-session.js";
import { badge, fold, iconButton, pill, timer } from "./parts.js";
import { asParty, avatar, nameOf } from "./party.js";
import { sessionAt, spotAt } from "./places.js";
import { openSearch } from "./search.js";
import { t } from "./i18n.js";

/** The daemon lists no more closed sessions than this. */
const MOST_CLOSED = 30;

/** Returns a note if closed sessions may be missing from the list. @param {Session[]} crew */
export const closedLeftOut = (crew) =>
  crew.filter((it) => it.state === "closed").length >= MOST_CLOSED && t("closed_left_out", MOST_CLOSED);

export function roster() {
  const list = h("div", "sessions");
  const shortcut = h("kbd", "", /Mac|iP/.test(navigator.userAgent) ? "⌘ K" : "Ctrl K");
  const search = h(
    "button",
    { class: "search-button", onclick: openSearch },
    icon("search"),
    h("span", "", t("search")),
    shortcut,
  );
  const paint = painter(list, (/** @type {[Session[], number?, string?]} */ [crew, chosen, peer]) => {
    const row = (/** @type {Session} */ session) => entry(session, session.id === chosen ? (peer ?? "") : undefined);
    const newestFirst = [...crew].sort((a, b) => (b.talks[0]?.at ?? 0) - (a.talks[0]?.at ?? 0));
    const isPutAway = (/** @type {Session} */ session) => session.state === "closed" && session.id !== chosen;
    const closed = newestFirst.filter(isPutAway);
    return [
      ...newestFirst.filter((session) => !isPutAway(session)).map(row),
      closed.length > 0 &&
        fold(
          "closed",
          "put-away",
          [t("closed_sessions", closed.length), badge(closed.reduce((sum, it) => sum + unread(it), 0))],
          closed.map(row),
          closedLeftOut(crew) && h("button", { class: "left-out", onclick: openSearch }, closedLeftOut(crew)),
        ),
    ];
  });
  const top = h("header", "roster-top", h("h1", "", t("talks")), iconButton("plus", t("new_session"), openNewSession));
  return { node: h("aside", { class: "roster", "aria-label": t("talks") }, top, search, list), update: paint };
}

/** Counts its unread messages, without those between sessions. @param {Session} session */
export const unread = (session) => session.talks.reduce((sum, talk) => sum + (talk.channel ? talk.unread : 0), 0);

/** Shows a session's face, name, state and last words, as a link to it. @param {Session} session */
export function sessionCard(session, isChosen = false) {
  const [newest] = session.talks;
  const gist =
    session.since === null
      ? h("span", "preview", session.preview || session.role || t(newest ? `session_${session.state}` : "no_talks"))
      : h("span", `preview ${session.state}`, t(`session_${session.state}`), " ", timer(session.since));
  return h(
    "a",
    {
      class: "session",
      href: sessionAt(session.id),
      title: [`.${session.name}`, session.role].filter(Boolean).join("\n"),
      "aria-current": isChosen && "true",
      "data-key": `session-${session.id}`,
    },
    avatar(asParty(session), session.state),
    h(
      "span",
      "top",
      h("span", "name", `.${session.name}`),
      session.belongs_to && h("span", "whose", nameOf(session.belongs_to)),
      newest && h("time", "", lately(newest.at)),
    ),
    h("span", "bottom", session.has_failed && pill("failed", t("turn_failed")), gist, badge(unread(session))),
  );
}

/** @param {Session} session @param {string} [peer]  Only the chosen session has one. */
function entry(session, peer) {
  const talks = peer === undefined ? [] : session.talks.map((talk) => talkLink(session, talk, peer));
  return h("div", "", sessionCard(session, peer !== undefined), talks.length > 0 && h("div", "peers", talks));
}

/** @param {Session} session @param {Talk} talk @param {string} current */
export function talkLink(session, talk, current) {
  const attributes = {
    class: "peer",
    href: spotAt({ session: session.id, peer: talk.peer }),
    "aria-current": talk.peer === current && "true",
    "data-key": `talk-${session.id}-${talk.peer}`,
  };
  return h("a", attributes, avatar(talk), h("span", "name", nameOf(talk)), badge(talk.unread));
}
