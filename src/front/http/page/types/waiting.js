// These types repeat those of view/waiting.rs. Only tsc reads them.

/** @import { Channel, Html, Party } from "./common.js" */
/** @import { Question } from "./talks.js" */

/**
 * @typedef {{ kind: "question", topic: "approval" | "question" | "plan" | "pause" | "permission" | "offer",
 *   task: number | null, session: Party | null, chat: Party, html: Html | null, asked: Question }} Asked
 * @typedef {{ kind: "login", channel: Channel, state: "expired" | "refused" | "kicked" | "waiting_for_code" }} Login
 * @typedef {{ kind: "task", task: number, state: "needs_review" | "blocked", session: Party, gist: string,
 *   problem: string | null }} Task
 * @typedef {{ kind: "held", session: Party, count: number, gist: string }} Held
 * @typedef {{ kind: "unsent", chat: Party, chat_id: number, count: number }} Unsent
 * @typedef {{ key: string } & (Asked | Login | Task | Held | Unsent)} Item
 */

export {};
