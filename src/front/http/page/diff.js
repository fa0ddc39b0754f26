// Changes to files.

/** @import { FileChange, Patch } from "./types/details.js" */
import { h } from "./dom.js";
import { fold, pill } from "./parts.js";
import { t } from "./i18n.js";

/** @param {{ added: number, removed: number }} counts */
export const tally = ({ added, removed }) =>
  h("span", "tally", added > 0 && h("span", "added", `+${added}`), removed > 0 && h("span", "removed", `−${removed}`));

/** @param {FileChange} change */
export function fileDiff({ path, kind, detail }) {
  const name = h("code", "", typeof kind === "object" ? `${kind.moved.from} → ${path}` : path);
  const summary = [
    name,
    (kind === "added" || kind === "deleted") && pill("", t(`file_${kind}`)),
    typeof detail === "object" && tally(detail.lines),
  ];
  const content = typeof detail === "object" ? patch(detail.lines) : h("p", "faint", t(`file_${detail}`));
  return Object.assign(fold(`diff-${path}`, "diff", summary, content), { open: true });
}

/** @param {Patch} patch */
export function patch({ hunks, cut, conversion }) {
  const rows = hunks.flatMap(({ line, lines }, at) => [
    at > 0 && h("div", "gap", h("span"), "⋯"),
    ...lines.map(([sign, text]) =>
      h("div", sign, h("span", "", sign === "removed" ? "" : String(line++)), h("code", "", text)),
    ),
  ]);
  const note = (/** @type {string} */ words) => h("div", "gap", h("span"), words);
  return h("div", "patch", !!conversion && note(conversion), rows, cut > 0 && note(t("lines_left_out", cut)));
}
