// These types repeat those of view/details.rs and changed_files.rs. Only tsc reads them.

/** @import { Paged, Party, Spot } from "./common.js" */
/** @import { Call, Line, Question } from "./talks.js" */

/**
 * @typedef {{ added: number, removed: number, cut: number,
 *   conversion?: string,
 *   hunks: { line: number, lines: ["kept" | "added" | "removed", string][] }[] }} Patch
 * @typedef {{ path: string, kind: "edited" | "added" | "deleted" | { moved: { from: string } },
 *   detail: "secret" | "binary" | "mixed" | "unknown" | { lines: Patch } }} FileChange
 * @typedef {Paged<FileChange & { by: string }> & { unlisted: number, undecided: number }} ChangedFiles
 * @typedef {{ session: Party, lines: Line[], is_cut: boolean, changes: ChangedFiles | null,
 *   spot: Spot | null }} Transcript
 * @typedef {{ asked_at: number, what: string, call: string | null, outcome: string, allowed: boolean | null,
 *   decided_by: Party | null,
 *   question: Question | null }} Approval
 * @typedef {{ session: Party, turn: number | null, name: string, input: [string, string][], edit: Patch | null,
 *   changes: FileChange[], has_more_changes: boolean, run: Call | null, output: string | null, approval: Approval | null,
 *   spot: Spot | null }} CallInFull
 */

export {};
