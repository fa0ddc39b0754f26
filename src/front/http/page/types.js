// What /api/page answers, as src/front/http/view defines it. Only tsc reads this file. Times are Unix milliseconds.

/**
 * @typedef {string} Html  Made safe by the server.
 * @typedef {string} Channel
 * @typedef {{ peer: string, name: string, channel: Channel | null }} Party
 * @typedef {{ session: number, peer: string, line?: number }} Spot
 * @typedef {{ input: number, output: number, cache_read: number, cache_write: number, cost_usd: number,
 *   pricing: "reported" | "estimated" | "unknown" }} Usage
 *
 * @typedef {Party & { lines: number, unread: number, at: number }} Talk
 * @typedef {{ id: number, name: string, role: string, parent: number | null, belongs_to: string | null,
 *   state: "idle" | "working" | "waiting" | "closed", since: number | null, queued: number, preview: string,
 *   talks: Talk[] }} Session
 * @typedef {{ title: string, began_at: number, is_open: boolean, turns: number, spot: Spot | null }} Conversation
 * @typedef {{ scope: "own" | "chat" | "workspace", path: string, html: Html }} Memory
 * @typedef {{ when: string, text: string, next_at: number | null, is_paused: boolean }} Schedule
 * @typedef {Session & { workspace: string, agent: string, model: string | null, context: [number, number] | null,
 *   memories: Memory[], conversations: Conversation[], schedules: Schedule[], takes_messages: boolean }} Card
 *
 * @typedef {"queued" | "urgent" | "held" | "running" | "asking" | "done" | "failed" | "stopped" | "cut_off" | "merged"
 *   | "dropped"} TurnState
 * @typedef {"message" | "agent" | "desk" | "task" | "schedule" | "brief" | { carry_on: number } | { receipt: number }} Cause
 * @typedef {{ id: number, name: string, gist: string, started_at: number, ended_at: number | null, failed: boolean }} Call
 * @typedef {{ question: number, title: string, options: string[], open: boolean, takes_words: boolean, several: boolean,
 *   approval: number | null, call: string | null, outcome: string | null }} Question
 * @typedef {{ id: number | null, at: number, from: Party, html: Html }} Said
 * @typedef {{ turn: number, state: TurnState, conversation: number, task: number | null }} Turn
 * @typedef {Said & Turn & { kind: "request", cause: Cause, added: string, quoted: string | null, files: string[] }} Request
 * @typedef {Said & Turn & { kind: "answer", started_at: number | null, calls: Call[], call_count: number,
 *   changes: { files: number, added: number, removed: number } | null, model: string | null, usage: Usage,
 *   trouble: string | null }} Answer
 * @typedef {Request | Answer | (Said & Question & { kind: "question" })} Line
 * @typedef {{ lines: Line[], earlier: boolean, later: boolean }} Stretch
 *
 * @typedef {{ added: number, removed: number, cut: number,
 *   conversion?: string,
 *   hunks: { line: number, lines: ["kept" | "added" | "removed", string][] }[] }} Patch
 * @typedef {{ path: string, kind: "edited" | "added" | "deleted" | { moved: { from: string } },
 *   detail: "secret" | "binary" | "mixed" | "unknown" | { lines: Patch } }} FileChange
 * @typedef {{ session: Party, lines: Line[], is_cut: boolean, changes: { files: FileChange[], unlisted: number } | null,
 *   spot: Spot | null }} Transcript
 * @typedef {{ asked_at: number, what: string, call: string | null, outcome: string, allowed: boolean | null,
 *   question: Question | null }} Approval
 * @typedef {{ session: Party, turn: number, name: string, input: [string, string][], edit: Patch | null,
 *   changes: FileChange[], run: Call | null, output: string | null, approval: Approval | null,
 *   spot: Spot | null }} CallInFull
 *
 * @typedef {{ sessions: Party[], lines: { spot: Spot, at: number, between: [Party, Party], snippet: string }[] }} Found
 *
 * @typedef {"queued" | "working" | "blocked" | "needs_review" | "accepted" | "returned" | "failed" | "cancelled"} TaskState
 * @typedef {{ id: number, hub_id: string | null, title: string, giver: Party | null, worker: Party, ticket: number | null,
 *   state: TaskState, changed_at: number }} Task
 * @typedef {{ id: number, title: string, opener: Party, opened_at: number, closed_at: number | null, conclusion: Html,
 *   members: Task[] }} Ticket
 * @typedef {{ taskId: string, status: TaskState, workspace: string, attempt: number, cost: { usd: number | null },
 *   blockers: { kind: string, text: string, options: string[] }[], artifacts: { path: string }[] }} HubTask  As /api/hub has it.
 * @typedef {{ task: number, at: number, html: Html, spot: Spot | null }
 *   & ({ kind: "hand_over" | "follow_up" | "report" | "receipt" } | { kind: "state", state: TaskState })} Moment
 *
 * @typedef {{ total: Usage, days: Record<string, Usage>, models: Record<string, Usage>, cny_rate: number,
 *   sessions: { id: number, name: string, usage: Usage, context: [number, number] | null }[] }} Report
 *
 * @typedef {{ channel: Channel, account: string | null, last_error: string | null, qr_url: string | null,
 *   state: "waiting_for_scan" | "waiting_for_code" | "connecting" | "connected" | "retrying" | "expired" | "refused"
 *   | "kicked" }} Health
 * @typedef {Party & { session: Party, sends_left: number | null, held_count: number,
 *   held: { at: number, state: "waiting" | "unconfirmed" | "parked", summary: string }[] }} Chat
 * @typedef {{ name: string, added_at: number, state: "ready" | "waiting_for_ocr" | "unreadable", chars: number,
 *   belongs_to: string | null }} Upload
 * @typedef {{ version: string, channels: Health[], chats: Chat[], documents: Upload[], document_count: number }} Status
 *
 * @typedef {object} View  What fills the window beside the navigation.
 * @property {HTMLElement} node
 * @property {() => Promise<void>} refresh
 * @property {number} [pollMillis]  For what changes without the store's knowing.
 */

export {};
