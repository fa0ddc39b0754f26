// These types repeat those of view/status.rs. Only tsc reads them.

/** @import { Channel, Party } from "./common.js" */

/**
 * @typedef {{ channel: Channel, account: string | null, last_error: string | null, qr_url: string | null,
 *   state: "waiting_for_scan" | "waiting_for_code" | "connecting" | "connected" | "retrying" | "expired" | "refused"
 *   | "kicked" }} Health
 * @typedef {Party & { session: Party, sends_left: number | null, held_count: number,
 *   held: { at: number, state: "waiting" | "unconfirmed" | "parked", summary: string }[] }} Chat
 * @typedef {{ name: string, added_at: number, state: "ready" | "waiting_for_ocr" | "unreadable", chars: number,
 *   belongs_to: string | null }} Upload
 * @typedef {{ version: string, channels: Health[], chats: Chat[], documents: Upload[], document_count: number }} Status
 */

export {};
