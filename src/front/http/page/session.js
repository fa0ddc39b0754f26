// The main view: the sessions at the side, and one talk seen from one session's side.

/** @import { View } from "./types/common.js" */
/** @import { Card, Session, Talk } from "./types/talks.js" */
import { api } from "./api.js";
import { card } from "./card.js";
import { composer } from "./composer.js";
import { h, painter } from "./dom.js";
import { icon } from "./icons.js";
import { attempt, empty, iconButton, pill, timer, toast } from "./parts.js";
import { asParty, avatar, named } from "./party.js";
import { here, spotAt } from "./places.js";
import { roster, talkLink } from "./roster.js";
import { thread } from "./thread.js";
import { t } from "./i18n.js";

const isWide = matchMedia("(min-width: 761px)");
const hasRoomForCard = matchMedia("(min-width: 1280px)");

/** @param {() => Session[]} crew @returns {View} */
export function talksView(crew) {
  const [side, head, strip, body, about] = [
    roster(),
    h("header", "talk-head"),
    h("nav", "strip"),
    h("div", "talk-body"),
    h("aside", "card"),
  ];
  const node = h("div", "talks", side.node, h("main", "talk", head, strip, body), about);
  const toggleCard = () => node.classList.toggle("with-card");
  const fitCard = () => node.classList.toggle("with-card", hasRoomForCard.matches);
  hasRoomForCard.onchange = fitCard;
  fitCard();
  const paintHead = painter(head, (/** @type {[Card, Talk | undefined]} */ [session, talk]) =>
    header(session, talk, toggleCard),
  );
  const paintStrip = painter(strip, (/** @type {[Session, string]} */ [session, peer]) =>
    session.talks.length > 1 ? session.talks.map((talk) => talkLink(session, talk, peer)) : [],
  );
  const paintCard = painter(about, (/** @type {Card} */ session) => card(session, toggleCard));
  /** @type {{ address: string, lines?: ReturnType<typeof thread> } | undefined} */
  let open;

  async function refresh() {
    const [place, id, wantedPeer, line] = here();
    node.classList.toggle("is-open", place === "s");
    const chosen = place === "s" ? Number(id) : isWide.matches ? crew()[0]?.id : undefined;
    if (chosen === undefined) {
      open = undefined;
      return side.update([crew()]);
    }
    const asked = location.hash;
    /** @type {Card} */
    const session = await api(`sessions/${chosen}`);
    if (asked !== location.hash) return;
    const peer = wantedPeer ?? session.talks[0]?.peer ?? "";
    // From now on the address holds this talk on the screen, whichever becomes the newest.
    if (peer && !wantedPeer) history.replaceState(null, "", spotAt({ session: chosen, peer }));
    node.classList.add("is-open");
    side.update([crew(), chosen, peer]);
    paintHead([session, session.talks.find((talk) => talk.peer === peer)]);
    paintStrip([session, peer]);
    paintCard(session);
    const address = [chosen, peer, line].join();
    if (open?.address !== address) {
      if (!hasRoomForCard.matches) node.classList.remove("with-card");
      const lines = peer ? thread({ session: chosen, peer, line: Number(line) || undefined }) : undefined;
      const writes = session.takes_messages && !peer.startsWith("s");
      const below = writes
        ? composer(session, peer, () => lines?.toEnd())
        : h("p", "watching", t(peer.startsWith("s") ? "between_sessions" : "read_only"));
      body.replaceChildren(lines?.node ?? empty("talks", t("no_talks"), t("no_talks_hint", session.name)), below);
      open = { address, lines };
    }
    await open.lines?.refresh();
  }

  return { node, refresh };
}

/** @param {Card} session @param {Talk | undefined} talk @param {() => void} toggleCard */
function header(session, talk, toggleCard) {
  const halt = async () => toast((await api(`sessions/${session.id}/stop`, {})).text);
  const stop = h("button", { class: "button small", onclick: () => attempt(stop, halt) }, icon("stop"), t("stop"));
  const state = pill(session.state, t(`session_${session.state}`), session.since !== null && timer(session.since));
  const about = [
    talk && h("span", "", t("talk_with"), named(talk, `s${session.id}`)),
    session.queued > 0 && h("span", "", t("queued_count", session.queued)),
  ];
  return [
    h("a", { class: "icon-button only-narrow", href: "#/", "aria-label": t("back") }, icon("back")),
    avatar(asParty(session)),
    h("div", "titles", h("h1", "", h("span", "name", `.${session.name}`), state), h("p", "about", about)),
    session.since !== null && stop,
    iconButton("card", t("about_session"), toggleCard),
  ];
}
