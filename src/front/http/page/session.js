// The main view: the sessions at the side, and one talk seen from one session's side.

/** @import { View } from "./types/common.js" */
/** @import { Card, Session, Talk } from "./types/talks.js" */
import { api } from "./api.js";
import { card } from "./card.js";
import { composer } from "./composer.js";
import { confirmed } from "./dialog.js";
import { h, painter } from "./dom.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { OWN_PEER, withOwnTalk } from "./own-talk.js";
import { attempt, empty, iconButton, pill, timer, toast } from "./parts.js";
import { asParty, avatar, named } from "./party.js";
import { here, spotAt } from "./places.js";
import { roster, talkLink } from "./roster.js";
import { thread } from "./thread.js";

const isWide = matchMedia("(min-width: 761px)");
const hasRoomForCard = matchMedia("(min-width: 1280px)");

/** @param {() => Session[]} crew @returns {View} */
export function talksView(crew) {
  const [side, head, strip, body, held, about] = [
    roster(),
    h("header", "talk-head"),
    h("nav", { class: "strip", "aria-label": t("talks_of_session") }),
    h("div", "talk-body"),
    h("div", "held-turns"),
    h("aside", { class: "card", "aria-label": t("about_session") }),
  ];
  const talk = h("main", "talk", head, strip, body);
  const node = h("div", "talks", side.node, talk, about);
  /** @type {{ address: string, lines: ReturnType<typeof thread>, box?: ReturnType<typeof composer> } | undefined} */
  let open;
  /** How often older conversations have been asked for in the card. */
  let more = 0;

  const toggleCard = () => {
    const isShown = node.classList.toggle("with-card");
    /** @type {HTMLElement | null} */ (
      isShown ? about.querySelector("button") : head.querySelector("button:last-child")
    )?.focus();
  };
  const fitCard = () => node.classList.toggle("with-card", hasRoomForCard.matches);
  hasRoomForCard.onchange = fitCard;
  fitCard();
  const paintHead = painter(head, (/** @type {[Card, Talk | undefined]} */ [session, shown]) =>
    header(session, shown, toggleCard),
  );
  const paintStrip = painter(strip, (/** @type {[Session, string]} */ [session, peer]) =>
    session.talks.length > 1 ? session.talks.map((it) => talkLink(session, it, peer)) : [],
  );
  const paintHeld = painter(held, heldTurns);
  const paintCard = painter(about, (/** @type {Card} */ session) =>
    card(session, {
      close: toggleCard,
      makeWay: () => void (hasRoomForCard.matches || node.classList.remove("with-card")),
      showOlder: () => ((more += 1), refresh()),
    }),
  );
  takeDrops(talk, () => open?.box?.attach);
  // A search result that is picked again leads to its line again.
  addEventListener("hashchange", () => here()[3] && open && (open.address = ""));

  async function refresh() {
    const [place, id, wantedPeer, line] = here();
    node.classList.toggle("is-open", place === "s");
    const chosen = place === "s" ? Number(id) : isWide.matches ? crew()[0]?.id : undefined;
    const list = () => crew().map((it) => withOwnTalk(it, it.id === chosen && !it.belongs_to && it.state !== "closed"));
    if (chosen === undefined) {
      open = undefined;
      return side.update([list()]);
    }
    const asked = location.hash;
    /** @type {Card} */
    const stored = await api(`sessions/${chosen}${more ? `?more=${more}` : ""}`);
    if (asked !== location.hash) return;
    const session = withOwnTalk(stored, stored.takes_messages);
    const isOwn = stored.talks.some((it) => it.peer === wantedPeer && it.is_mine);
    const peer = isOwn ? OWN_PEER : (wantedPeer ?? session.talks[0]?.peer ?? OWN_PEER);
    // From now on the address holds this talk on the screen, whichever becomes the newest.
    if (!wantedPeer) history.replaceState(null, "", spotAt({ session: chosen, peer }));
    node.classList.add("is-open");
    side.update([list(), chosen, peer]);
    paintHead([session, session.talks.find((it) => it.peer === peer)]);
    paintStrip([session, peer]);
    paintHeld([session.id, session.held]);
    paintCard(session);
    const address = [chosen, peer, line, session.takes_messages].join();
    if (open?.address !== address) show(session, peer, Number(line) || undefined, address);
    await open?.lines.refresh();
  }

  /** @param {Card} session @param {string} peer @param {number | undefined} line @param {string} address */
  function show(session, peer, line, address) {
    if (!hasRoomForCard.matches) node.classList.remove("with-card");
    const wasWriting = open?.box?.field === document.activeElement;
    const hint = session.takes_messages && t("no_talks_hint");
    const lines = thread({ session: session.id, peer, line }, empty("talks", t("no_talks"), hint));
    const box = session.takes_messages ? composer(session, crew, lines.toEnd) : undefined;
    body.replaceChildren(lines.node, held, box?.node ?? h("p", "watching", t("read_only")));
    if (wasWriting) box?.field.focus();
    open = { address, lines, box };
  }

  return { node, refresh };
}

/**
 * Lets files be dropped anywhere on the talk.
 * @param {HTMLElement} area
 * @param {() => ((files: File[]) => void) | undefined} receiver
 */
function takeDrops(area, receiver) {
  for (const kind of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    area.addEventListener(kind, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      // Otherwise the browser would leave the page for the file.
      event.preventDefault();
      area.classList.toggle("is-drop-target", kind === "dragover" && receiver() !== undefined);
      if (kind === "drop") receiver()?.([...event.dataTransfer.files]);
    });
  }
}

/** Offers to resume or drop the messages that a stop has held. @param {[number, number]} held */
function heldTurns([session, count]) {
  if (count === 0) return [];
  const settle = async (/** @type {boolean} */ run) => {
    if (run || (await confirmed(t("drop_held"), t("drop_held_hint", count))))
      toast((await api(`sessions/${session}/held`, { run })).text);
  };
  const button = (/** @type {boolean} */ run) =>
    h(
      "button",
      { class: `button ${run ? "primary" : ""}`, onclick: () => attempt(node, () => settle(run)) },
      t(run ? "run_held" : "drop_held"),
    );
  const node = h("div", "panel", h("span", "", t("held_turns", count)), button(true), button(false));
  return node;
}

/** @param {Card} session @param {Talk | undefined} talk @param {() => void} toggleCard */
function header(session, talk, toggleCard) {
  const halt = async () => toast((await api(`sessions/${session.id}/stop`, {})).text);
  const stop = h(
    "button",
    { class: "button small", "data-key": "stop", onclick: () => attempt(stop, halt) },
    icon("stop"),
    t("stop"),
  );
  const state = pill(session.state, t(`session_${session.state}`), session.since !== null && timer(session.since));
  const about = [
    talk && h("span", "name", t("talk_with"), named(talk, `s${session.id}`)),
    session.queued > 0 && h("span", "", t("queued_count", session.queued)),
  ];
  return [
    h("a", { class: "icon-button only-narrow", href: "#/", "aria-label": t("back") }, icon("back")),
    avatar(asParty(session)),
    h("div", "titles", h("h1", "", h("span", "name", `.${session.name}`), state), h("p", "about", about)),
    (session.since !== null || session.queued > 0) && stop,
    iconButton("card", t("about_session"), toggleCard),
  ];
}
