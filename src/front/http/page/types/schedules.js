// These types repeat those of view/schedules.rs. Only tsc reads them.

/** @import { Party } from "./common.js" */

/**
 * @typedef {{ when: string, kind: "remind" | "prompt", text: string, session: string | null, chat: number | null,
 *   only_if_wrong: boolean, check: string | null }} ScheduleForm
 * @typedef {{ id: number, name: string, revision: string, path: string, fault: string | null,
 *   state: "active" | "paused" | "finished" | "broken" | "awaits_permission" | "awaits_consent",
 *   form: ScheduleForm | null, told: Party | null, is_owners: boolean, folder: string | null,
 *   next_run: string | null, last_run: string | null, question: number | null }} Schedule
 * @typedef {{ default_chat: Party, chats: (Party & { id: number })[], sessions: Party[] }} Choices
 * @typedef {{ runs: string[], has_more: boolean, zone: string } | { why: string }} Timing
 */

export {};
