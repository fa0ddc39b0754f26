// Shows who spawned whom, and who has talked with whom. Its cards are those of the list of sessions.

/** @import { Cells, Grid, GraphNode, Link } from "./graph-layout.js" */
/** @import { Spot, View } from "./types/common.js" */
/** @import { Session, Talk } from "./types/talks.js" */
import { h, painter, styled, svg } from "./dom.js";
import { READABLE, boundsOf, boxOf, extend, layOut, route } from "./graph-layout.js";
import { empty, heading, iconButton } from "./parts.js";
import { asParty, avatar, nameOf } from "./party.js";
import { spotAt } from "./places.js";
import { closedLeftOut, sessionCard } from "./roster.js";
import { ZOOM_STEP, viewport } from "./viewport.js";
import { t } from "./i18n.js";

/** @type {Record<"wide" | "narrow", Grid>} */
const GRIDS = {
  wide: { width: 224, height: 54, across: 48, down: 24, indent: 20 },
  narrow: { width: 156, height: 48, across: 30, down: 18, indent: 12 },
};
const NARROW = 600;
const CORNER = 8;

/**
 * @typedef {GraphNode & { session: Session, talk?: Talk }} Card
 *   A chat's card has its newest talk, and that talk's session.
 * @typedef {Link & { lines: number, spot: Spot, title: string, channel: string | null }} Edge
 */

/** @type {View | undefined} */
let only;

/** There is one graph, so that it is as it was left when the person comes back. @param {() => Session[]} crew */
export const graphPage = (crew) => (only ??= graphView(crew));

/** @param {() => Session[]} crew @returns {View} */
function graphView(crew) {
  /** @type {Cells} */
  let cells = new Map();
  let [grid, room] = [GRIDS.wide, { width: 0, height: 0 }];
  let { cards, edges } = graphOf([]);
  /** The card whose lines stand out. @type {string | undefined} */
  let lit;
  /** @type {Map<string, { node: HTMLElement, paint: (card: Card) => void }>} */
  const drawn = new Map();

  const [lines, nodes] = [svg("svg", { "aria-hidden": "true" }), h("div")];
  const drawing = h("div", "drawing", lines, nodes);
  const view = viewport(drawing, t("graph_keys"), () => boundsOf(grid, cells), countUnseen);
  const unseen = h("button", { class: "button small primary beyond", hidden: true, onclick: () => view.fit() });
  const tools = h(
    "div",
    "graph-tools",
    iconButton("minus", t("zoom_out"), () => view.zoom(1 / ZOOM_STEP)),
    iconButton("plus", t("zoom_in"), () => view.zoom(ZOOM_STEP)),
    iconButton("fit", t("fit_graph"), () => view.fit()),
    iconButton("again", t("rearrange"), arrange),
  );
  const [count, nothing] = [h("span"), empty("graph", t("no_sessions"), t("no_graph_hint"))];
  const about = [count, h("span", "key spawned", t("spawned")), h("span", "key talked", t("talked"))];
  const panel = h("div", "panel graph", view.node, unseen);
  const paintLines = painter(lines, (/** @type {[Edge[], unknown, Grid]} */ [shown]) =>
    route(shown, cells, grid).map((corners, at) => line(shown[at], corners)),
  );

  function countUnseen() {
    const beyond = [...cells.values()].filter((cell) => !view.shows(boxOf(grid, cell))).length;
    unseen.hidden = beyond === 0;
    unseen.textContent = t("beyond_view", beyond);
  }

  function arrange() {
    grid = room.width < NARROW ? GRIDS.narrow : GRIDS.wide;
    drawing.classList.toggle("is-narrow", grid === GRIDS.narrow);
    cells = layOut(cards, grid, room);
    draw();
    // Tab goes through the chats, and then down each column.
    nodes.append(...[...cells.keys()].flatMap((id) => drawn.get(id)?.node ?? []));
    view.fit(READABLE);
  }

  /** Changes only the cards whose content has changed, so that a press or the focus on any other goes on. */
  function draw() {
    for (const [id, { node }] of drawn) if (!cells.has(id) && drawn.delete(id)) node.remove();
    for (const card of cards) {
      const cell = cells.get(card.id);
      if (!cell) continue;
      const { node, paint } = drawn.get(card.id) ?? addCard(card.id);
      const { x, y, width, height } = boxOf(grid, cell);
      styled(node, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
      paint(card);
    }
    paintLines([edges, [...cells], grid]);
    light(lit);
    countUnseen();
  }

  /** @param {string} id */
  function addCard(id) {
    const reveal = (/** @type {KeyboardEvent} */ { key }) => {
      const cell = cells.get(id);
      if (key === "Tab" && cell) view.reveal(boxOf(grid, cell));
    };
    const [on, off] = [() => light(id), () => light(undefined)];
    const events = { onpointerenter: on, onpointerleave: off, onfocusin: on, onfocusout: off, onkeyup: reveal };
    const node = nodes.appendChild(h("div", { class: "node", "data-node": id, ...events }));
    const paint = painter(node, (/** @type {Card} */ { session, talk }) =>
      talk ? chatCard(talk, session) : sessionCard(session),
    );
    drawn.set(id, { node, paint });
    return { node, paint };
  }

  /** Makes the lines of one card stand out, and the cards at their other ends. @param {string | undefined} id */
  function light(id) {
    lit = id;
    const own = edges.filter(({ from, to }) => from === id || to === id);
    const near = new Set(own.flatMap(({ from, to }) => [from, to]));
    drawing.classList.toggle("has-lit", own.length > 0);
    for (const [other, { node }] of drawn) node.classList.toggle("is-lit", near.has(other));
    for (const path of lines.querySelectorAll("path"))
      path.classList.toggle("is-lit", path.dataset.from === id || path.dataset.to === id);
  }

  // The graph is laid out when it first has room, and again only when the window's width changes.
  new ResizeObserver(() => {
    const [before, { clientWidth: width, clientHeight: height }] = [room, view.node];
    if (!width || !height) return;
    room = { width, height };
    if (width !== before.width || !cells.size) arrange();
    else countUnseen();
  }).observe(view.node);

  async function refresh() {
    ({ cards, edges } = graphOf(crew()));
    count.textContent = [t("session_count", crew().length), closedLeftOut(crew())].filter(Boolean).join(" · ");
    [nothing.hidden, panel.hidden, tools.hidden] = [cards.length > 0, !cards.length, !cards.length];
    // A graph that has grown while nobody looked is laid out afresh when it is shown.
    if (!view.node.isConnected && cards.some(({ id }) => !cells.has(id))) cells = new Map();
    if (!cells.size) return;
    cells = extend(cells, cards, grid, room);
    draw();
  }

  return { node: h("main", "graph-page", heading(t("graph"), { about, tools }), panel, nothing), refresh };
}

/** Returns the chats and sessions, oldest first, and one edge for each pair that is related. @param {Session[]} crew */
function graphOf(crew) {
  const sessions = crew.toSorted((a, b) => a.id - b.id);
  const parties = new Map(sessions.map((it) => [`s${it.id}`, asParty(it)]));
  /** @type {Map<string, Card>} */
  const chats = new Map();
  /** @type {Map<string, Edge>} */
  const edges = new Map();
  /** @type {Card[]} */
  const cards = sessions.map((session) => {
    const [id, above] = [`s${session.id}`, `s${session.parent}`];
    const parent = parties.has(above) && Number(session.parent) < session.id ? above : undefined;
    /** @param {import("./types/common.js").Party} other @param {number} lines */
    const join = (other, lines) => {
      const pair = [id, other.peer].sort().join();
      const isSpawn = other.peer === parent;
      if (edges.has(pair) && !isSpawn) return;
      const title = `${nameOf(other)} · ${nameOf(asParty(session))} · ${t("message_count", lines)}`;
      const spot = { session: session.id, peer: other.peer };
      edges.set(pair, { from: other.peer, to: id, isSpawn, lines, spot, title, channel: other.channel });
    };
    const spawner = parties.get(parent ?? "");
    if (spawner) join(spawner, 0);
    for (const talk of session.talks.toSorted((a, b) => a.peer.localeCompare(b.peer))) {
      if (talk.channel && talk.at > (chats.get(talk.peer)?.talk?.at ?? -1))
        chats.set(talk.peer, { id: talk.peer, isChat: true, session, talk });
      if (talk.peer !== id && (talk.channel || parties.has(talk.peer))) join(talk, talk.lines);
    }
    return { id, isChat: false, parent, session };
  });
  const inOrder = [...chats.values()].sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
  return { cards: [...inOrder, ...cards], edges: [...edges.values()] };
}

/** A chat's card leads to its newest talk. @param {Talk} talk @param {Session} session */
function chatCard(talk, session) {
  const href = spotAt({ session: session.id, peer: talk.peer });
  return h(
    "a",
    { class: "session", href, title: nameOf(talk), "data-key": talk.peer },
    avatar(talk),
    h("span", "top", h("span", "name", nameOf(talk))),
    h("span", "bottom", h("span", "preview", t("last_with", nameOf(asParty(session))))),
  );
}

/** A line of a talk leads to that talk. @param {Edge} edge @param {[number, number][]} corners */
function line({ from, to, isSpawn, lines, spot, title, channel }, corners) {
  const kinds = [isSpawn && "spawned", lines > 0 && "talked", channel && `via-${channel}`].filter(Boolean).join(" ");
  const path = styled(svg("path", { class: kinds, d: rounded(corners), "data-from": from, "data-to": to }), {
    "stroke-width": Math.min(4.5, 1 + Math.log2(1 + lines) / 2).toFixed(1),
  });
  return lines > 0 ? svg("a", { href: spotAt(spot), tabindex: -1 }, svg("title", "", title), path) : path;
}

/** Returns a path through the corners, which are all right angles. @param {[number, number][]} corners */
function rounded(corners) {
  const points = corners.filter((point, at) => String(point) !== String(corners[at - 1]));
  /** @type {(from: [number, number], to: [number, number]) => number[]} */
  const stepFrom = ([x, y], [toX, toY]) => {
    const share = Math.min(0.5, CORNER / Math.hypot(toX - x, toY - y));
    return [x + (toX - x) * share, y + (toY - y) * share];
  };
  const bends = points
    .slice(1, -1)
    .map((point, at) => `L${stepFrom(point, points[at])}Q${point} ${stepFrom(point, points[at + 2])}`);
  return `M${points[0]}${bends.join("")}L${points.at(-1)}`;
}
