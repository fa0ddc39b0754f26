// These types repeat those of view/search.rs. Only tsc reads them.

/** @import { Paged, Party, Spot } from "./common.js" */

/**
 * @typedef {string[]} Marked  A text in pieces, of which every second one is a match.
 * @typedef {{ id: number, name: Marked, role: Marked, is_closed: boolean }} SessionHit
 * @typedef {{ spot: Spot, at: number, between: [Party, Party], snippet: Marked }} LineHit
 * @typedef {{ sessions: Paged<SessionHit> | null, lines: LineHit[], earlier: number | null }} Found
 */

export {};
