// Line drawings on a grid of 24.

import { svg } from "./dom.js";

/** @type {(x: number, y: number, r: number) => string} */
const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const SQUARE = "M7 4h10a3 3 0 0 1 3 3v10a3 3 0 0 1-3 3H7a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z";

const PATHS = {
  talks: "M8 4h8a5 5 0 0 1 5 5v3a5 5 0 0 1-5 5h-5l-4.5 3.5V16.8A5 5 0 0 1 3 12V9a5 5 0 0 1 5-5z",
  tasks: `${SQUARE}M8.5 12l2.5 2.5 4.5-5`,
  graph: `${ring(12, 5.5, 2.5)}${ring(5.5, 18, 2.5)}${ring(18.5, 18, 2.5)}M10.8 7.8l-4.1 7.9M13.2 7.8l4.1 7.9M8 18h8`,
  usage: "M5 20v-7M12 20V4M19 20V9",
  status: "M3 12h4l3-7 4 14 3-7h4",
  search: `${ring(11, 11, 6.5)}M16 16l4.5 4.5`,
  back: "M14.5 5l-7 7 7 7",
  chevron: "M9.5 6l6 6-6 6",
  down: "M12 5v14M6 13l6 6 6-6",
  send: "M12 19V5M6 11l6-6 6 6",
  close: "M6 6l12 12M18 6L6 18",
  check: "M5 12.5l4.5 4.5L19 7.5",
  plus: "M12 5v14M5 12h14",
  stop: "M8 7h8a1 1 0 0 1 1 1v8a1 1 0 0 1-1 1H8a1 1 0 0 1-1-1V8a1 1 0 0 1 1-1z",
  card: `${SQUARE}M14.5 4v16`,
  terminal: "M5 7l5 5-5 5M13 17h6",
  building: "M5 20V5a1 1 0 0 1 1-1h8a1 1 0 0 1 1 1v15M15 10h3a1 1 0 0 1 1 1v9M3 20h18M9 8.5h2M9 12h2M9 15.5h2",
  file: "M7 3h7l5 5v11a2 2 0 0 1-2 2H7a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2zM14 3v5h5",
  shield: "M12 3l7.5 3v5.5c0 4.5-3 8-7.5 9.5-4.5-1.5-7.5-5-7.5-9.5V6zM12 8.5v4M12 15.5v.1",
  clock: `${ring(12, 12, 8.5)}M12 7.5V12l3 2`,
  reply: "M9 5L4 10l5 5M4 10h10a6 6 0 0 1 6 6v3",
  forward: "M5 12h14M13 6l6 6-6 6",
  spark: "M12 4l2 6 6 2-6 2-2 6-2-6-6-2 6-2z",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  leave: "M10 4H7a2 2 0 0 0-2 2v12a2 2 0 0 0 2 2h3M15 8l4 4-4 4M19 12H10",
  globe: `${ring(12, 12, 8.5)}M3.5 12h17M12 3.5c-4.5 4.5-4.5 12.5 0 17 4.5-4.5 4.5-12.5 0-17`,
  plug: "M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4",
  bell: "M6 11a6 6 0 0 1 12 0v4l1.5 2.5h-15L6 15zM10 20.5h4",
  book: "M5 18V6a2 2 0 0 1 2-2h12v12H7a2 2 0 0 0 0 4h12M9 8h6",
  note: `${SQUARE}M8.5 9.5h7M8.5 14h4`,
  more: `${ring(5.5, 12, 0.8)}${ring(12, 12, 0.8)}${ring(18.5, 12, 0.8)}`,
  clip: "M19 11.5l-7 7a4.5 4.5 0 0 1-6.4-6.4l7.5-7.5a3 3 0 0 1 4.3 4.3l-7.4 7.3a1.5 1.5 0 0 1-2.1-2.1L14.5 7.5",
  edit: "M4 20l1-4.5L16 4.5 19.5 8l-11 11zM13.5 7l3.5 3.5",
  trash: "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l1 13h9l1-13",
  minus: "M5 12h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  again: "M19.5 12a7.5 7.5 0 1 1-2.2-5.3L19.5 9M19.5 4.5V9H15",
  lock: "M7 11h10a2 2 0 0 1 2 2v5a2 2 0 0 1-2 2H7a2 2 0 0 1-2-2v-5a2 2 0 0 1 2-2zM8 11V8a4 4 0 0 1 8 0v3",
};

/** @typedef {keyof typeof PATHS} Icon */

/** @param {Icon} name */
export const icon = (name) =>
  svg(
    "svg",
    { class: `icon icon-${name}`, viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: PATHS[name] }),
  );
