// These types repeat those of view/status.rs and view/held.rs. Only tsc reads them.

/** @import { Channel, Html, Paged, Party } from "./common.js" */

/**
 * @typedef {{ channel: Channel, chat: Party | null, account: string | null, last_error: string | null,
 *   qr_url: string | null, state: "waiting_for_scan" | "waiting_for_code" | "connecting" | "connected" | "retrying"
 *   | "expired" | "refused" | "kicked" }} Connection
 * @typedef {Party & { id: number, session: Party, sends_left: number | null, held_count: number }} Chat
 * @typedef {{ version: string, channels: Connection[], chats: Chat[] }} Status
 *
 * @typedef {{ id: number, at: number, state: "waiting" | "unconfirmed" | "parked", summary: string,
 *   is_partly_sent: boolean }
 *   & ({ kind: "text", html: Html, is_long: boolean } | { kind: "file", is_picture: boolean })} Held
 * @typedef {{ chat: Party, hindrance: "disconnected" | "allowance_spent" | null, sends_left: number | null,
 *   has_stuck: boolean, newest: number | null, messages: Paged<Held> }} Queue
 */

export {};
