// The page's addresses.

/** @import { Party, Spot } from "./types/common.js" */

/** @param {number} id */
export const sessionAt = (id) => `#/s/${id}`;

/** @param {Spot} spot */
export const spotAt = ({ session, peer, line }) => `#/s/${session}/${peer}${line ? `/${line}` : ""}`;

/** Nothing for a chat. @param {Party} party */
export const sessionOf = ({ peer }) => (peer.startsWith("s") ? Number(peer.slice(1)) : undefined);

/** The words of the present address. */
export const here = () => location.hash.replace(/^#\/?/, "").split("/");
