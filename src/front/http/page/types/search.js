// These types repeat those of view/search.rs. Only tsc reads them.

/** @import { Party, Spot } from "./common.js" */

/**
 * @typedef {{ sessions: Party[], lines: { spot: Spot, at: number, between: [Party, Party], snippet: string }[] }} Found
 */

export {};
