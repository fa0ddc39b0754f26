// These types repeat those of view/library.rs. Only tsc reads them.

/** @import { Paged, Party } from "./common.js" */

/**
 * @typedef {{ id: number, name: string, added_at: number, state: "ready" | "waiting_for_ocr" | "unreadable",
 *   chars: number, belongs_to: Party | null }} LibraryFile
 * @typedef {LibraryFile & { has_original: boolean, warnings: string[], text: Paged<string> }} Reading
 * @typedef {{ document: number, file: string, belongs_to: Party | null, place: string | null, text: string,
 *   page: number, offset: number }} Passage
 * @typedef {{ passages: Paged<Passage>, cut_at: number | null }} Findings
 */

export {};
