// The list of sessions. The chosen one shows its talks.

/** @import { Session, Talk } from "./types/talks.js" */
import { h, painter } from "./dom.js";
import { lately } from "./format.js";
import { icon } from "./icons.js";
import { badge, fold, timer } from "./parts.js";
import { asParty, avatar, nameOf } from "./party.js";
import { sessionAt, spotAt } from "./places.js";
import { openSearch } from "./search.js";
import { t } from "./i18n.js";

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
        ),
    ];
  });
  return { node: h("aside", "roster", h("h1", "", t("talks")), search, list), update: paint };
}

/** @param {Session} session */
const unread = (session) => session.talks.reduce((sum, talk) => sum + talk.unread, 0);

/** @param {Session} session @param {string} [peer]  Only for the chosen one. */
function entry(session, peer) {
  const [newest] = session.talks;
  const gist =
    session.since === null
      ? h("span", "preview", session.preview || session.role || t("no_talks"))
      : h("span", `preview ${session.state}`, t(`session_${session.state}`), " ", timer(session.since));
  const link = h(
    "a",
    {
      class: "session",
      href: sessionAt(session.id),
      "aria-current": peer !== undefined && "true",
      "data-key": `session-${session.id}`,
    },
    avatar(asParty(session), session.state),
    h(
      "span",
      "top",
      h("span", "name", `.${session.name}`),
      session.belongs_to && h("span", "whose", session.belongs_to),
      newest && h("time", "", lately(newest.at)),
    ),
    h("span", "bottom", gist, badge(unread(session))),
  );
  return h(
    "div",
    "",
    link,
    peer !== undefined &&
      newest &&
      h(
        "div",
        "peers",
        session.talks.map((talk) => talkLink(session, talk, peer)),
      ),
  );
}

/** @param {Session} session @param {Talk} talk @param {string} current */
export function talkLink(session, talk, current) {
  const attributes = {
    class: "peer",
    href: spotAt({ session: session.id, peer: talk.peer }),
    "aria-current": talk.peer === current && "true",
  };
  return h("a", attributes, avatar(talk), h("span", "name", nameOf(talk)), badge(talk.unread));
}
