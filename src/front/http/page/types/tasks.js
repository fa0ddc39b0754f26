// These types repeat those of view/tasks.rs. Only tsc reads them.

/** @import { Html, Party, Spot } from "./common.js" */

/**
 * @typedef {"queued" | "working" | "blocked" | "needs_review" | "accepted" | "returned" | "failed" | "cancelled"} TaskState
 * @typedef {{ id: number, hub_id: string | null, title: string, giver: Party | null, worker: Party, ticket: number | null,
 *   state: TaskState, changed_at: number }} Task
 * @typedef {{ id: number, title: string, opener: Party, opened_at: number, closed_at: number | null, conclusion: Html,
 *   members: Task[] }} Ticket
 * @typedef {{ taskId: string, status: TaskState, workspace: string, attempt: number, cost: { usd: number | null },
 *   blockers: { kind: string, text: string, options: string[] }[], artifacts: { path: string }[] }} HubTask  As /api/hub has it.
 * @typedef {{ task: number, at: number, html: Html, spot: Spot | null }
 *   & ({ kind: "hand_over" | "follow_up" | "report" | "receipt" } | { kind: "state", state: TaskState })} Moment
 */

export {};
