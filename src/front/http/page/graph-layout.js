// Gives each card of the graph a cell in a grid, and draws the lines in the gaps between the cells.
//
// Chats are the top layer, and each session's helpers hang indented beneath it. A layer that is too wide for the window
// wraps into columns. Layout libraries do neither that, nor leave the other nodes where they are when one is added.

/**
 * @typedef {{ id: string, isChat: boolean, parent?: string }} GraphNode  Parents come before their children.
 * @typedef {{ from: string, to: string, isSpawn: boolean }} Link
 * @typedef {{ column: number, row: number, depth: number, parent?: string }} Cell  Chats have the rows below zero.
 * @typedef {Map<string, Cell>} Cells
 * @typedef {{ width: number, height: number, across: number, down: number, indent: number }} Grid
 *   The size of a card, the gaps between cards, and how far a child is indented.
 * @typedef {{ x: number, y: number, width: number, height: number }} Box
 * @typedef {{ width: number, height: number }} Size
 */

/** Deeper generations are indented no further, to leave room for their names. */
const DEEPEST = 3;
/** The gap beneath the chats is larger by this much, as all their lines run in it. */
const BELOW_CHATS = 16;
const WIDEST_TRACK = 10;
/** Below this scale the cards are hard to read. */
export const READABLE = 0.72;

/**
 * Phones from before 2024 have no `Map.groupBy`.
 * @template T, Key
 * @param {Iterable<T>} items @param {(item: T) => Key} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<Key, T[]>} */
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}

/** @param {Grid} grid @param {number} row */
const topOf = (grid, row) => row * (grid.height + grid.down) - (row < 0 ? BELOW_CHATS : 0);

/** @param {Grid} grid @param {number} column */
const leftOf = (grid, column) => column * (grid.width + grid.across);

/** @param {Grid} grid @param {Cell} cell @returns {Box} */
export function boxOf(grid, { column, row, depth }) {
  const indent = depth * grid.indent;
  return { x: leftOf(grid, column) + indent, y: topOf(grid, row), width: grid.width - indent, height: grid.height };
}

/** Returns the box around all the cards and lines. @param {Grid} grid @param {Cells} cells @returns {Box} */
export function boundsOf(grid, cells) {
  const [columns, rows] = [[...cells.values()].map((it) => it.column), [...cells.values()].map((it) => it.row)];
  const [x, y] = [leftOf(grid, Math.min(...columns)) - grid.across, topOf(grid, Math.min(...rows)) - grid.down];
  const right = leftOf(grid, Math.max(...columns)) + grid.width + grid.across / 2;
  return { x, y, width: right - x, height: topOf(grid, Math.max(...rows) + 1) - y };
}

/** Returns how many columns can be read side by side. @param {Grid} grid @param {Size} room */
const mostColumns = (grid, room) =>
  Math.max(1, Math.floor((room.width / READABLE - grid.across / 2) / (grid.width + grid.across)));

/**
 * Lays all the nodes out afresh, in columns of the height at which they appear largest.
 * @param {GraphNode[]} nodes @param {Grid} grid @param {Size} room @returns {Cells}
 */
export function layOut(nodes, grid, room) {
  const most = mostColumns(grid, room);
  const [chats, sessions] = [nodes.filter((it) => it.isChat), nodes.filter((it) => !it.isChat)];
  const children = groupBy(sessions, (it) => it.parent);
  let best = { scale: -1, cells: /** @type {Cells} */ (new Map()) };
  for (let rows = 1; rows <= sessions.length && topOf(grid, rows) * best.scale < room.height; rows++) {
    const columns = intoColumns(children, undefined, rows, 0);
    if (columns.length > most) continue;
    const width = Math.max(columns.length, Math.min(chats.length, most));
    /** @type {Cells} */
    const cells = new Map();
    const centred = (/** @type {number} */ count) => Math.floor((width - Math.min(count, width)) / 2);
    chats.forEach(({ id }, at) =>
      cells.set(id, { column: centred(chats.length) + (at % width), row: -1 - Math.floor(at / width), depth: 0 }),
    );
    columns.forEach((column, at) =>
      column.forEach((it, row) => it && cells.set(it.id, { ...it, column: centred(columns.length) + at, row })),
    );
    const bounds = boundsOf(grid, cells);
    const scale = Math.min(1, room.width / bounds.width, room.height / bounds.height);
    if (scale > best.scale) best = { scale, cells };
  }
  return best.cells;
}

/**
 * Returns the descendants of `parent` as columns of about `rows` cells. A family stays in one column if it fits, and
 * otherwise spreads over several, beneath its head.
 * @param {Map<string | undefined, GraphNode[]>} children
 * @param {string | undefined} parent @param {number} rows @param {number} depth
 * @returns {({ id: string, depth: number, parent?: string } | null)[][]}
 */
function intoColumns(children, parent, rows, depth) {
  /** @type {ReturnType<typeof intoColumns>} */
  const columns = [];
  for (const { id } of children.get(parent) ?? []) {
    const head = { id, parent, depth: Math.min(depth, DEEPEST) };
    const [first = [], ...others] = intoColumns(children, id, Math.max(1, rows - 1), depth + 1);
    const roomy = others.length ? undefined : columns.find((column) => column.length + 1 + first.length <= rows);
    if (roomy) roomy.push(head, ...first);
    else columns.push([head, ...first], ...others.map((column) => [null, ...column]));
  }
  return columns;
}

/**
 * Returns cells for the nodes as they are now. Those that had one keep it, and each newcomer takes the best free one.
 * @param {Cells} before @param {GraphNode[]} nodes @param {Grid} grid @param {Size} room @returns {Cells}
 */
export function extend(before, nodes, grid, room) {
  const present = new Set(nodes.map((it) => it.id));
  const cells = new Map([...before].filter(([id]) => present.has(id)));
  for (const { id, isChat, parent } of nodes.filter((it) => !cells.has(it.id))) {
    const [all, above] = [[...cells.values()], cells.get(parent ?? "")];
    const taken = new Set(all.map(({ column, row }) => `${column} ${row}`));
    const [left, right] = [Math.min(0, ...all.map((it) => it.column)), Math.max(0, ...all.map((it) => it.column))];
    const bottom = Math.max(0, ...all.map((it) => it.row));
    const spare = right - left + 1 < mostColumns(grid, room) ? 1 : 0;
    /** The graph grows in the direction in which the window has more room, and a child stays near its parent. */
    const costOf = (/** @type {number} */ column, /** @type {number} */ row) => {
      const [wide, tall] = [Math.max(right, column) - Math.min(left, column) + 1, Math.max(bottom, row) + 2];
      const growth = Math.max(1, leftOf(grid, wide) / room.width, topOf(grid, tall) / room.height);
      const outside = column < left ? 0.6 : column > right ? 0.5 : 0;
      const distance = above ? 2 * Math.abs(column - above.column) + row - above.row : Math.abs(row);
      return 100 * growth + distance + outside;
    };
    let best = { cost: Infinity, column: 0, row: 0 };
    const [firstRow, lastRow] = isChat ? [-1 - cells.size, -1] : [above ? above.row + 1 : 0, bottom + 1];
    for (let row = firstRow; row <= lastRow; row++) {
      for (let column = left - spare; column <= right + spare; column++) {
        const cost = taken.has(`${column} ${row}`) ? Infinity : costOf(column, row);
        if (cost < best.cost) best = { cost, column, row };
      }
    }
    const depth = above ? Math.min(above.depth + 1, DEEPEST) : 0;
    cells.set(id, { column: best.column, row: best.row, depth, parent });
  }
  return cells;
}

/** Shares the gaps of a grid among lines. Those of one bundle run together, and all others side by side. */
class Tracks {
  /** @type {Map<string, Map<string, { from: number, to: number, track: number }>>} */
  #gaps = new Map();

  /**
   * Asks for a stretch of a gap. The function that it returns gives the track's offset from the gap's middle, once
   * `assign` has run.
   * @param {string} gap @param {number} width @param {string} bundle @param {number[]} ends
   */
  reserve(gap, width, bundle, ends) {
    const bundles = this.#gaps.get(gap) ?? new Map();
    const own = bundles.get(bundle) ?? { from: Infinity, to: -Infinity, track: -1 };
    [own.from, own.to] = [Math.min(own.from, ...ends), Math.max(own.to, ...ends)];
    this.#gaps.set(gap, bundles.set(bundle, own));
    return () => {
      const count = 1 + Math.max(...[...bundles.values()].map((it) => it.track));
      return (own.track - (count - 1) / 2) * Math.min(WIDEST_TRACK, width / (count + 1));
    };
  }

  /** Gives each bundle the first track that is free along its whole stretch. */
  assign() {
    for (const stretches of [...this.#gaps.values()].map((bundles) => [...bundles.values()])) {
      for (const own of stretches) {
        const used = new Set(stretches.filter((it) => it.from <= own.to && own.from <= it.to).map((it) => it.track));
        do own.track++;
        while (used.has(own.track));
      }
    }
  }
}

/**
 * Returns the corners of each link's line. It leaves the upper card at the bottom, follows the gap beneath that card,
 * then the gap to the left of the other, and enters it from the side. So it passes behind no card.
 * @param {Link[]} links @param {Cells} cells @param {Grid} grid @returns {[number, number][][]}
 */
export function route(links, cells, grid) {
  const tracks = new Tracks();
  const cellOf = (/** @type {string} */ id) => /** @type {Cell} */ (cells.get(id));
  const columns = groupBy(cells.values(), (it) => it.column);
  const lines = links.map(({ from, to, isSpawn }) => {
    const isUpward = !isSpawn && (cellOf(from).row - cellOf(to).row || cellOf(from).column - cellOf(to).column) > 0;
    const [source, target] = isUpward ? [to, from] : [from, to];
    const [upper, lower] = [cellOf(source), cellOf(target)];
    const [start, end] = [boxOf(grid, upper), boxOf(grid, lower)];
    const bundle = `${isSpawn} ${source}`;
    const middleOf = (/** @type {Cell} */ cell) => leftOf(grid, cell.column) + grid.width / 2;
    const [x, y] = [isSpawn ? start.x + grid.indent / 2 : middleOf(upper), start.y + start.height];
    const height = topOf(grid, upper.row + 1) - y;
    const beneath = (/** @type {number} */ until) => {
      const ends = [x, until - grid.across / 2, until + grid.across / 2];
      const offset = tracks.reserve(`below ${upper.row}`, height, bundle, ends);
      return () => y + height / 2 + offset();
    };
    /** Each line has its own point on the side of the card that it enters. */
    const entry = (/** @type {string} */ side, /** @type {number} */ length) =>
      tracks.reserve(`${side} ${target}`, length, bundle, [0]);

    /** @type {() => [number, number][]} */
    let corners;
    if (!isSpawn && lower.row === upper.row + 1 && lower.column === upper.column) {
      corners = () => [
        [x, y],
        [x, end.y],
      ];
    } else if (!isSpawn && lower.row === upper.row + 1) {
      const port = middleOf(lower) + (lower.column > upper.column ? -1 : 1) * (grid.width / 5);
      const [level, offset] = [beneath(port), entry(`top ${port}`, grid.width / 4)];
      corners = () => [
        [x, y],
        [x, level()],
        [port + offset(), level()],
        [port + offset(), end.y],
      ];
    } else {
      // A child's line runs in its indent, as in an outline, unless a card that is not indented as far is in the way.
      const isInTheWay = (/** @type {Cell} */ it) =>
        it.row > upper.row && it.row < lower.row && it.depth <= lower.depth && it.parent !== source;
      const usesIndent =
        isSpawn && lower.depth > 0 && lower.row > upper.row && !columns.get(lower.column)?.some(isInTheWay);
      const middle = usesIndent ? end.x - grid.indent / 2 : leftOf(grid, lower.column) - grid.across / 2;
      const aside = usesIndent
        ? () => 0
        : tracks.reserve(`left ${lower.column}`, grid.across, bundle, [y, end.y + end.height]);
      const [level, offset] = [middle === x ? () => y : beneath(middle), entry("side", end.height)];
      corners = () => [
        [x, y],
        [x, level()],
        [middle + aside(), level()],
        [middle + aside(), end.y + end.height / 2 + offset()],
        [end.x, end.y + end.height / 2 + offset()],
      ];
    }
    return corners;
  });
  tracks.assign();
  return lines.map((corners) => corners());
}
