// Changes to files.

/** @import { View } from "./types/common.js" */
/** @import { ChangedFiles, FileChange, Patch } from "./types/details.js" */
import { h } from "./dom.js";
import { fold, pager, pill } from "./parts.js";
import { t } from "./i18n.js";

/** @param {{ added: number, removed: number }} counts */
export const tally = ({ added, removed }) =>
  h("span", "tally", added > 0 && h("span", "added", `+${added}`), removed > 0 && h("span", "removed", `−${removed}`));

/** A list's diffs start open until they have this many lines together. */
const OPEN_LINES = 400;

/** @param {FileChange} change */
const lineCount = ({ detail }) =>
  typeof detail === "object" ? detail.lines.hunks.reduce((sum, hunk) => sum + hunk.lines.length, 0) : 1;

/**
 * Draws a page of changed files, and says what no page lists.
 * @param {ChangedFiles} changes
 * @param {(page: number) => string} addressOf
 * @param {string} [worker]  The session whose files need no name.
 */
export function changedFiles(changes, addressOf, worker) {
  let lines = 0;
  const files = changes.items.map((change) => {
    const isOpen = lines === 0 || lines + lineCount(change) <= OPEN_LINES;
    if (isOpen) lines += lineCount(change);
    return foldedDiff(change, isOpen, worker !== undefined && change.by !== worker ? change.by : "");
  });
  return [
    ...files,
    pager(changes, addressOf),
    changes.unlisted > 0 && h("p", "faint aside", t("more_files", changes.unlisted)),
    changes.undecided > 0 && h("p", "faint aside", t("undecided_files", changes.undecided)),
  ];
}

/**
 * Scrolls to a view's changed files once they are on the screen. It is for a view that a pager has led to.
 * @param {View} view
 * @returns {View}
 */
export function atChangedFiles(view) {
  let isThere = false;
  const arrive = () => {
    const title = view.node.querySelector(".changed-files h2");
    if (isThere || !(title instanceof HTMLElement) || !title.isConnected) return;
    isThere = true;
    title.tabIndex = -1;
    title.focus({ preventScroll: true });
    title.scrollIntoView();
  };
  return { ...view, refresh: () => view.refresh().then(() => void requestAnimationFrame(arrive)) };
}

/** @param {FileChange} change */
export const fileDiff = (change) => foldedDiff(change, true, "");

/**
 * Draws one file. A closed one's lines are drawn when it is opened.
 * @param {FileChange} change
 * @param {boolean} isOpen
 * @param {string} by  The session to name beside it, if any.
 */
function foldedDiff({ path, kind, detail }, isOpen, by) {
  const word = typeof kind === "object" ? "moved" : kind;
  const summary = [
    pill(`of-${word}`, t(`file_${word}`)),
    h("code", "", typeof kind === "object" ? `${kind.moved.from} → ${path}` : path),
    by && h("small", "", `.${by}`),
    typeof detail === "object" && tally(detail.lines),
  ];
  const node = fold(`diff-${by}-${path}`, "diff", summary);
  const fill = () => {
    if (!node.open || node.childElementCount > 1) return;
    if (typeof detail !== "object") node.append(h("p", "faint", t(`file_${detail}`)));
    else if (detail.lines.hunks.length || detail.lines.cut || detail.lines.conversion) node.append(patch(detail.lines));
    else node.append(h("p", "faint", t("no_lines_changed")));
  };
  node.addEventListener("toggle", fill);
  node.open = isOpen;
  fill();
  return node;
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
