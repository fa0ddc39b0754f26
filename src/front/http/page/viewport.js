// A window onto a large drawing, which pans and zooms by mouse, wheel, touch and keyboard.

/** @import { Box } from "./graph-layout.js" */
import { h, styled } from "./dom.js";

const LARGEST = 2;
/** Zooming out ends here, or where everything fits if that is smaller. */
const SMALLEST = 0.3;
export const ZOOM_STEP = 1.25;
const KEY_STEP = 80;
/** A press that moves less than this is a click. */
const SLOP = 6;
/** This much of the drawing always stays in the window. */
const KEPT_IN_VIEW = 96;
/** A small drawing is put near the top, as it grows downwards. */
const MOST_ABOVE = 48;

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/**
 * @param {HTMLElement} drawing
 * @param {string} label  It tells a screen reader what this is and which keys it takes.
 * @param {() => Box} bounds  The part of the drawing that has anything in it.
 * @param {() => void} onMove
 */
export function viewport(drawing, label, bounds, onMove) {
  const node = h("div", { class: "viewport", tabindex: 0, role: "group", "aria-label": label }, drawing);
  let [x, y, scale] = [0, 0, 1];

  /** @param {number} toX @param {number} toY */
  function moveTo(toX, toY) {
    const box = bounds();
    x = clamp(toX, KEPT_IN_VIEW - (box.x + box.width) * scale, node.clientWidth - KEPT_IN_VIEW - box.x * scale);
    y = clamp(toY, KEPT_IN_VIEW - (box.y + box.height) * scale, node.clientHeight - KEPT_IN_VIEW - box.y * scale);
    styled(drawing, { transform: `translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${scale})` });
    onMove();
  }

  const fittingScale = () => Math.min(1, node.clientWidth / bounds().width, node.clientHeight / bounds().height);

  /** Shows the whole drawing, or its top if that would take a scale below `least`. */
  function fit(least = 0) {
    const box = bounds();
    scale = fittingScale() >= least ? fittingScale() : Math.min(1, node.clientWidth / box.width);
    const top = clamp((node.clientHeight - box.height * scale) / 2, 0, MOST_ABOVE);
    moveTo((node.clientWidth - box.width * scale) / 2 - box.x * scale, top - box.y * scale);
  }

  /** Zooms about a point of the window, which stays where it is. @param {number} factor */
  function zoom(factor, aboutX = node.clientWidth / 2, aboutY = node.clientHeight / 2) {
    const ratio = clamp(scale * factor, Math.min(SMALLEST, fittingScale()), LARGEST) / scale;
    scale *= ratio;
    moveTo(aboutX - (aboutX - x) * ratio, aboutY - (aboutY - y) * ratio);
  }

  /** Returns how far the drawing must move for that part of it to be in the window. @param {Box} box */
  const wayTo = (box, margin = 0) => [
    clamp(x, margin - box.x * scale, node.clientWidth - margin - (box.x + box.width) * scale) - x,
    clamp(y, margin - box.y * scale, node.clientHeight - margin - (box.y + box.height) * scale) - y,
  ];

  /** @param {MouseEvent} event */
  function pointOf({ clientX, clientY }) {
    const { left, top } = node.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  /** Where each pointer that is down was last seen. @type {Map<number, { x: number, y: number }>} */
  const pointers = new Map();
  let isDragging = false;

  /** Returns the point between the first two pointers, and how far apart they are. */
  function grip() {
    const [first, second = first] = pointers.values();
    const span = Math.hypot(first.x - second.x, first.y - second.y);
    return { x: (first.x + second.x) / 2, y: (first.y + second.y) / 2, span };
  }

  node.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    if (event.isPrimary) pointers.clear();
    pointers.set(event.pointerId, pointOf(event));
    isDragging = pointers.size > 1;
  });
  node.addEventListener("pointermove", (event) => {
    const [last, point] = [pointers.get(event.pointerId), pointOf(event)];
    if (!last || !event.buttons || (!isDragging && Math.hypot(point.x - last.x, point.y - last.y) < SLOP)) return;
    isDragging = true;
    // The capture also takes the click away from the link on which the drag began.
    node.setPointerCapture(event.pointerId);
    const before = grip();
    pointers.set(event.pointerId, point);
    const after = grip();
    if (before.span && after.span) zoom(after.span / before.span, before.x, before.y);
    moveTo(x + after.x - before.x, y + after.y - before.y);
  });
  node.onpointerup = node.onpointercancel = ({ pointerId }) => void pointers.delete(pointerId);
  node.addEventListener("click", (event) => isDragging && event.detail > 0 && event.preventDefault());
  node.addEventListener("dragstart", (event) => event.preventDefault());
  node.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const [unit, point] = [event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30, pointOf(event)];
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) return moveTo(x - event.deltaX * unit, y);
      // A trackpad's pinch comes as small steps of the wheel with Ctrl held.
      zoom(2 ** clamp(-event.deltaY * unit * (event.ctrlKey ? 0.02 : 0.002), -0.5, 0.5), point.x, point.y);
    },
    { passive: false },
  );
  node.addEventListener("keydown", (event) => {
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowLeft: () => moveTo(x + KEY_STEP, y),
      ArrowRight: () => moveTo(x - KEY_STEP, y),
      ArrowUp: () => moveTo(x, y + KEY_STEP),
      ArrowDown: () => moveTo(x, y - KEY_STEP),
      "+": () => zoom(ZOOM_STEP),
      "=": () => zoom(ZOOM_STEP),
      "-": () => zoom(1 / ZOOM_STEP),
      0: () => fit(),
    };
    if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  });

  return {
    node,
    fit,
    zoom,
    shows: (/** @type {Box} */ box) => wayTo(box).every((distance) => Math.abs(distance) < 1),
    reveal(/** @type {Box} */ box) {
      const [right, down] = wayTo(box, 16);
      moveTo(x + right, y + down);
    },
  };
}
