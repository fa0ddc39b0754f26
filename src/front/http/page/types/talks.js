// These types repeat those of view/crew.rs and lines.rs. Only tsc reads them.

/** @import { Html, Party, Spot, Usage } from "./common.js" */

/**
 * @typedef {Party & { lines: number, unread: number, at: number }} Talk
 * @typedef {{ id: number, name: string, role: string, parent: number | null, belongs_to: Party | null,
 *   state: "idle" | "working" | "waiting" | "closed", since: number | null, queued: number, held: number, preview: string,
 *   has_failed: boolean,
 *   talks: Talk[] }} Session
 * @typedef {{ title: string, began_at: number, is_open: boolean, turns: number, spot: Spot | null }} Conversation
 * @typedef {{ scope: "own" | "chat" | "workspace", path: string, html: Html }} Memory
 * @typedef {{ when: string, text: string, next_at: number | null, is_paused: boolean }} Schedule
 * @typedef {Session & { workspace: string, agent: string, model: string | null, context: [number, number] | null,
 *   memories: Memory[], conversations: Conversation[], has_older_conversations: boolean, schedules: Schedule[],
 *   provider: string | null, worktree: string | null, takes_messages: boolean }} Card
 * @typedef {{ agents: { name: string, providers: string[], models: string[] }[], folders: string[] }} Choices
 *
 * @typedef {"queued" | "urgent" | "held" | "running" | "asking" | "done" | "failed" | "stopped" | "cut_off" | "merged"
 *   | "dropped"} TurnState
 * @typedef {"message" | "agent" | "desk" | "task" | "schedule" | "brief" | { carry_on: number } | { receipt: number }} Cause
 * @typedef {{ id: number, name: string, gist: string, started_at: number, ended_at: number | null, failed: boolean }} Call
 * @typedef {{ question: number, title: string, options: string[], open: boolean, words: "answer" | "reason" | null,
 *   several: boolean, approval: number | null, call: string | null, outcome: string | null, has_lapsed: boolean,
 *   answer: { option: number } | { options: number[] } | { text: string } | null,
 *   answered_by: Party | null }} Question
 * @typedef {{ name: string, path: string | null, is_picture: boolean }} SentFile
 * @typedef {{ id: number | null, at: number, from: Party, html: Html }} Said
 * @typedef {{ turn: number, state: TurnState, conversation: number, task: number | null }} Turn
 * @typedef {Said & Turn & { kind: "request", cause: Cause, added: string, quoted: string | null, files: SentFile[],
 *   outcome: import("./tasks.js").TaskState | null, continues: boolean }} Request
 * @typedef {Said & Turn & { kind: "answer", started_at: number | null, calls: Call[], call_count: number,
 *   changes: { files: number, added: number, removed: number } | null, model: string | null, usage: Usage,
 *   trouble: string | null, files: SentFile[], can_retry: boolean }} Answer
 * @typedef {Said & { kind: "command", files: SentFile[] }} Command
 * @typedef {Said & { kind: "reply", files: SentFile[], footer: Html }} Reply
 * @typedef {Request | Answer | Command | Reply | (Said & Question & { kind: "question" })} Line
 * @typedef {{ lines: Line[], earlier: boolean, later: boolean }} Stretch
 */

export {};
