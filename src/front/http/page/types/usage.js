// These types repeat those of view/usage.rs. Only tsc reads them.

/** @import { Usage } from "./common.js" */

/**
 * @typedef {{ total: Usage, days: Record<string, Usage>, hours: Usage[], utc_offset_minutes: number,
 *   models: Record<string, Usage>, cny_rate: number,
 *   sessions: { id: number, name: string, usage: Usage, context: [number, number] | null }[] }} Report
 */

export {};
