// Who spawned whom, and who has talked with whom: chats at the top, and each session beneath its parent.

/** @import { Party } from "./types/common.js" */
/** @import { Session } from "./types/talks.js" */
import { h, styled, svg } from "./dom.js";
import { empty, heading, page } from "./parts.js";
import { asParty, avatar, nameOf } from "./party.js";
import { sessionAt, spotAt } from "./places.js";
import { t } from "./i18n.js";

const [COLUMN, ROW, TOP] = [104, 136, 56];

/** @typedef {{ x: number, y: number, party: Party, session?: Session }} Place */

/** @param {() => Session[]} crew */
export const graphPage = (crew) =>
  page(
    async () =>
      crew()
        .filter((session) => session.talks.length || session.parent !== null)
        .sort((a, b) => a.id - b.id),
    (sessions) => {
      const legend = [h("span", "key spawned", t("spawned")), h("span", "key talked", t("talked"))];
      return [
        heading(t("graph"), { about: legend }),
        sessions.length ? graph(sessions) : empty("graph", t("no_talks"), t("no_graph_hint")),
      ];
    },
  );

/** A leaf takes the next column, and a parent stands over the middle of its children. @param {Session[]} sessions */
function layOut(sessions) {
  /** @type {Map<string, Place>} */
  const places = new Map();
  let columns = 0;
  /** @type {(session: Session, depth: number) => number} */
  const place = (session, depth) => {
    const below = sessions.filter(({ parent }) => parent === session.id).map((child) => place(child, depth + 1));
    const x = below.length ? (below[0] + below[below.length - 1]) / 2 : (columns++ + 0.5) * COLUMN;
    places.set(`s${session.id}`, { x, y: TOP + depth * ROW, party: asParty(session), session });
    return x;
  };
  sessions.filter(({ parent }) => !sessions.some(({ id }) => id === parent)).forEach((root) => place(root, 1));
  const chats = [
    ...new Map(
      sessions.flatMap(({ talks }) => talks.filter((talk) => talk.channel).map((talk) => [talk.peer, talk])),
    ).values(),
  ];
  const width = Math.max(columns, chats.length) * COLUMN;
  chats.forEach((party, at) => places.set(party.peer, { x: ((at + 0.5) * width) / chats.length, y: TOP, party }));
  return { places, width, height: Math.max(...[...places.values()].map(({ y }) => y)) + ROW * 0.7 };
}

/** From beneath the upper one's name to the lower one's head; between neighbours, an arch. @param {Place} a @param {Place} b */
function curve(a, b) {
  const [upper, lower] = a.y <= b.y ? [a, b] : [b, a];
  const [start, end] = [upper.y + 48, lower.y - 26];
  if (upper.y === lower.y) return `M${a.x} ${end}C${a.x} ${end - 36} ${b.x} ${end - 36} ${b.x} ${end}`;
  return `M${upper.x} ${start}C${upper.x} ${(start + end) / 2} ${lower.x} ${(start + end) / 2} ${lower.x} ${end}`;
}

/** @param {Session[]} sessions */
function graph(sessions) {
  const { places, width, height } = layOut(sessions);
  const edges = sessions.flatMap(({ id, parent, talks }) => {
    const [own, above] = [places.get(`s${id}`), places.get(`s${parent}`)];
    if (!own) return [];
    const talked = talks.flatMap(({ peer, lines }) => {
      const other = places.get(peer);
      if (!other || (other.session && other.session.id >= id)) return [];
      const path = styled(svg("path", { class: "talked", d: curve(own, other) }), {
        "stroke-width": 3 + Math.min(9, Math.log2(lines) * 1.5),
      });
      const title = svg("title", "", `${nameOf(own.party)} · ${nameOf(other.party)} · ${t("message_count", lines)}`);
      return svg("a", { href: spotAt({ session: id, peer }) }, title, path);
    });
    return [...talked, above && svg("path", { class: "spawned", d: curve(above, own) })];
  });
  const nodes = [...places.values()].map(({ x, y, party, session }) => {
    const attributes = {
      class: `node ${session?.state ?? ""}`,
      href: session && sessionAt(session.id),
      title: session?.role,
    };
    return styled(h("a", attributes, avatar(party, session?.state), h("span", "name", nameOf(party))), {
      left: `${x}px`,
      top: `${y}px`,
    });
  });
  const drawing = h("div", "drawing", svg("svg", { width, height }, edges), nodes);
  return h("div", "panel graph", styled(drawing, { width: `${width}px` }));
}
