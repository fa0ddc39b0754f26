// These types repeat those of view/tasks.rs and timeline.rs. Only tsc reads them.

/** @import { Html, Party, Spot, Usage } from "./common.js" */
/** @import { Answer, Line, TurnState } from "./talks.js" */

/**
 * @typedef {"queued" | "working" | "blocked" | "needs_review" | "accepted" | "returned" | "failed" | "cancelled"} TaskState
 * @typedef {{ party: Party } | "wecrew"} Actor
 * @typedef {{ id: number, hub_id: string | null, title: string, giver: Actor, worker: Party, parent: number | null,
 *   ticket: number | null, state: TaskState, waits_for: "approval" | "answer" | null, changed_at: number }} Task
 * @typedef {{ id: number, title: string, opener: Party, opened_at: number, closed_at: number | null, closer: Actor | null,
 *   conclusion: Html, members: Task[] }} Ticket
 * @typedef {{ part: "waiting" | "open" | "ended" } & ({ task: Task } | { ticket: Ticket })} Entry
 * @typedef {{ task: number, at: number, by: Actor | null, problem: string | null, html: Html, spot: Spot | null }
 *   & ({ kind: "hand_over" | "follow_up" | "answer" | "sent_back" | "reminder" | "note" }
 *   | { kind: "report", ended: TurnState } | { kind: "state" | "receipt", state: TaskState }
 *   | { kind: "question", line: Line & { kind: "question" } })} Moment
 * @typedef {{ text: string, stage: "open" | "in_progress" | "completed" | "deleted" }} Todo
 * @typedef {{ task: number, line: Answer, todos: Todo[], draft: Html, retrying: string | null }} Progress
 * @typedef {{ handed_on: Task[], running: Progress[], moments: Moment[] }} Course
 * @typedef {Course & { ticket: Ticket, may_close: boolean }} TicketPage
 * @typedef {{ task: Task, workspace: string | null, attempts: number, usage: Usage, report: Html, question: Html,
 *   problem: string | null, may: { accept: boolean, send_back: boolean, cancel: boolean },
 *   artifacts: { path: string, kind: "added" | "edited" | "deleted" | "outbox" | "reported" }[],
 *   files_changed_at: number | null }} Standing
 */

export {};
