// These types repeat those of view/memory.rs. Only tsc reads them.

/** @import { Party } from "./common.js" */

/**
 * @typedef {{ revision: string, text: string }} Base  What a memory said when an edit of it began.
 * @typedef {Base & { scope: "own" | "workspace" | "chat", id: number, party: Party | null, folder: string | null,
 *   belongs_to: Party | null, path: string, most_chars: number, proposals: number, fault: string | null }} Memory
 */

export {};
