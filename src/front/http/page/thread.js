// The scrolling messages of one talk. It holds a stretch of them, which grows at either end as the person scrolls.

/** @import { Spot } from "./types/common.js" */
/** @import { Line, Stretch } from "./types/talks.js" */
import { api } from "./api.js";
import { h, painter } from "./dom.js";
import { day } from "./format.js";
import { drawLine, keyOf } from "./line.js";
import { oneAtATime } from "./live.js";
import { OWN_PEER } from "./own-talk.js";
import { iconButton } from "./parts.js";
import { t } from "./i18n.js";

const NEAR_EDGE = 600;
const AT_END = 60;
/** Of the newest lines, so many are looked at again while they may still change. */
const WATCHED = 30;

/** @param {Line} line */
function mayChange(line) {
  if (line.kind === "question") return line.open;
  if (line.kind === "command") return line.files.length > 0;
  if (line.kind === "reply") return false;
  if (line.kind === "answer" && line.can_retry) return true;
  return ["queued", "urgent", "held", "running", "asking"].includes(line.state);
}

/** @param {Spot} spot @param {HTMLElement} whenEmpty */
export function thread({ session, peer, line: target }, whenEmpty) {
  const path = `sessions/${session}/talks/${peer}`;
  const list = h("div", "lines");
  const attributes = { class: "scroller", tabindex: 0, role: "log", "aria-label": t("messages"), onscroll };
  const scroller = h("div", attributes, list, Object.assign(whenEmpty, { hidden: true }));
  const node = h("div", "thread", scroller, iconButton("down", t("to_newest"), toEnd));
  /** @type {Map<string, { row: HTMLElement, paint: (data: [Line, string]) => void }>} */
  const rows = new Map();
  /** @type {Stretch | undefined} */
  let held;
  let [isAtEnd, isStale, seen, top] = [!target, true, 0, 0];

  const stored = () => held?.lines.filter((line) => line.id !== null) ?? [];
  const belowView = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

  const settle = oneAtATime(async () => {
    if (!node.isConnected) return;
    if (!held) await begin();
    else if (held.earlier && scroller.scrollTop < NEAR_EDGE) await loadEarlier(held);
    if (held && (held.later ? belowView() < NEAR_EDGE : isStale)) await loadLater(held);
    node.classList.toggle("is-away", !isAtEnd);
    const last = stored().at(-1)?.id ?? 0;
    if (isAtEnd && !document.hidden && scroller.clientHeight > 0 && last > seen) {
      seen = last;
      // A browser that may only look is refused, and loses nothing by it.
      api(`${path}/seen`, { line: last }).catch(() => {});
    }
  });

  async function begin() {
    isStale = false;
    const stretch = /** @type {Stretch} */ (await api(target ? `${path}?around=${target}` : path));
    draw(stretch);
    const found = stretch.lines.find((line) => line.id === target);
    const row = found && rows.get(keyOf(found))?.row;
    row?.classList.add("is-found");
    row?.scrollIntoView({ block: row.offsetHeight > scroller.clientHeight ? "start" : "center" });
    isAtEnd = !stretch.later && belowView() < AT_END;
  }

  /** @param {Stretch} old */
  async function loadEarlier(old) {
    const more = /** @type {Stretch} */ (await api(`${path}?before=${old.lines[0].id}`));
    if (held !== old) return;
    const fromBottom = scroller.scrollHeight - scroller.scrollTop;
    draw({ ...old, lines: [...more.lines, ...old.lines], earlier: more.earlier });
    scroller.scrollTop = scroller.scrollHeight - fromBottom;
  }

  /** @param {Stretch} old */
  async function loadLater(old) {
    isStale = false;
    const newest = stored().slice(old.later ? -1 : -WATCHED);
    const from = (newest.find(mayChange) ?? newest.at(-1))?.id ?? 0;
    const more = /** @type {Stretch} */ (await api(`${path}?from=${from}`));
    if (held !== old) return;
    const kept = stored().filter((line) => Number(line.id) < from);
    draw({ ...old, lines: [...kept, ...more.lines], later: more.later });
    if (more.later && isAtEnd) toEnd();
  }

  /** @param {Stretch} stretch */
  function draw(stretch) {
    held = stretch;
    whenEmpty.hidden = stretch.lines.length > 0;
    let [date, conversation] = ["", 0];
    const wanted = stretch.lines.map((line) => {
      const own = line.kind === "answer" || (line.kind === "request" && line.from.peer !== `s${session}`);
      const begins = own && line.kind === "request" && !line.continues;
      const isFresh = begins && peer.startsWith("c") && conversation > 0 && line.conversation > conversation;
      const divider = [day(line.at) !== date && day(line.at), isFresh && t("new_conversation")]
        .filter(Boolean)
        .join(" · ");
      [date, conversation] = [day(line.at), own ? Math.max(line.conversation, conversation) : conversation];
      const { row, paint } = rowOf(keyOf(line));
      paint([line, divider]);
      return row;
    });
    const isWanted = new Set(wanted);
    for (const [key, { row }] of rows) if (!isWanted.has(row) && rows.delete(key)) row.remove();
    wanted.forEach((row, at) => list.children[at] === row || list.insertBefore(row, list.children[at] ?? null));
    stick();
  }

  /** @param {string} key */
  function rowOf(key) {
    const known = rows.get(key);
    if (known) return known;
    const row = h("div", "row");
    const paint = painter(row, (/** @type {[Line, string]} */ [line, divider]) => [
      divider && h("div", "divider", divider),
      drawLine(line, `s${session}`, peer === OWN_PEER),
    ]);
    rows.set(key, { row, paint });
    return { row, paint };
  }

  function stick() {
    if (isAtEnd) scroller.scrollTop = scroller.scrollHeight;
  }

  /** Only scrolling up leaves the end: content that grows beneath the view does not. */
  function onscroll() {
    isAtEnd = !held?.later && (belowView() < AT_END || (isAtEnd && scroller.scrollTop >= top));
    top = scroller.scrollTop;
    settle().catch(() => {});
  }

  function toEnd() {
    [isAtEnd, target] = [true, undefined];
    if (held?.later) held = undefined;
    stick();
    settle().catch(() => {});
  }

  const resizes = new ResizeObserver(stick);
  [list, scroller].forEach((part) => resizes.observe(part));
  // What the person unfolds should stay where they are looking.
  list.addEventListener("click", ({ target: clicked }) => {
    if (clicked instanceof Element && clicked.closest("details:not([open]) > summary")) isAtEnd = false;
  });

  return {
    node,
    toEnd,
    refresh() {
      isStale = true;
      // Being taken off the screen for another view has reset it.
      if (!isAtEnd && scroller.scrollTop === 0) scroller.scrollTop = top;
      return settle();
    },
  };
}
