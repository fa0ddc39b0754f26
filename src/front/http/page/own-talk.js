// Treats the owner's chats with a session as one talk, as the daemon serves them.

/** @import { Session, Talk } from "./types/talks.js" */
import { spotAt } from "./places.js";

/** The page as a peer. Its talk has all that the owner has said to the session, in any of their chats. */
export const OWN_PEER = "c0";

/** @param {number} session */
export const ownTalkAt = (session) => spotAt({ session, peer: OWN_PEER });

/**
 * Returns the session with the owner's talks merged into one, in the place of the newest.
 * @template {Session} S
 * @param {S} session
 * @param {boolean} [isOffered]  Whether to list that talk even if nothing has been said in it.
 * @returns {S}
 */
export function withOwnTalk(session, isOffered = false) {
  const own = session.talks.filter((talk) => talk.is_mine);
  const sum = (/** @type {"lines" | "unread"} */ count) => own.reduce((all, talk) => all + talk[count], 0);
  const channels = own.length ? [...new Set(own.map((talk) => talk.channel ?? ""))].sort().reverse() : ["web"];
  /** @type {Talk} */
  const merged = {
    peer: OWN_PEER,
    name: "",
    channel: channels[0],
    channels,
    at: own[0]?.at ?? 0,
    lines: sum("lines"),
    unread: sum("unread"),
  };
  const talks = session.talks.flatMap((talk) => (talk === own[0] ? merged : talk.is_mine ? [] : talk));
  return { ...session, talks: isOffered && own.length === 0 && talks.length > 0 ? [...talks, merged] : talks };
}
