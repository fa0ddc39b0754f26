// These types repeat those of view/mod.rs. Only tsc reads them. Times are Unix milliseconds.

/**
 * @typedef {string} Html  Made safe by the server.
 * @typedef {string} Channel
 * @typedef {{ peer: string, name: string, channel: Channel | null, who?: "owner" | "guest" | "member" | "group" | null,
 *   is_mine?: boolean, channels?: Channel[] }} Party  The page itself gives `channels` to the owner's chats as one.
 * @typedef {{ session: number, peer: string, line?: number }} Spot
 * @typedef {{ input: number, output: number, cache_read: number, cache_write: number, cost_usd: number,
 *   pricing: "reported" | "estimated" | "unknown" }} Usage
 *
 * @typedef {object} View  What fills the window beside the navigation.
 * @property {HTMLElement} node
 * @property {() => Promise<void>} refresh
 * @property {number} [pollMillis]  For what changes without the store's knowing.
 *
 * @typedef {Record<string, (...address: string[]) => View>} Views  Each is under the first word of its address, and gets the rest.
 */

/**
 * @template T
 * @typedef {{ items: T[], page: number, size: number, total: number }} Paged
 */

export {};
