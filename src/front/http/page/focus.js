// Keeps the keyboard's focus where the person would look for it.

/** @param {Element} element */
const keyAround = (element) => element.closest("[data-key]")?.getAttribute("data-key");

/** Returns what tells an element from its neighbours, and is the same after it has been drawn afresh. @param {Element} element */
function markOf(element) {
  const naming = ["data-key", "href", "name", "aria-label"].map((name) => element.getAttribute(name)).find(Boolean);
  return JSON.stringify([keyAround(element), naming ?? (element.matches("button") ? element.textContent : "")]);
}

/** Focuses an element, even one that is no control, so that reading and Tab go on from there. @param {Element} element */
function land(element) {
  if (!(element instanceof HTMLElement || element instanceof SVGElement)) return;
  if (element.tabIndex < 0 && !element.hasAttribute("tabindex")) {
    element.tabIndex = -1;
    element.classList.add("landing");
  }
  element.focus({ preventScroll: true });
}

/**
 * Notes an element's place, and gives a function that focuses it, or its double once `parent` has been drawn afresh.
 * With no sure double the focus goes to what was around it, and never to another button, which Enter would then press.
 * @param {Element} element
 * @param {Element} parent
 */
export function bookmark(element, parent) {
  const [mark, key] = [markOf(element), keyAround(element)];
  const alike = () => [...parent.querySelectorAll(element.localName)].filter((it) => markOf(it) === mark);
  const before = alike();
  return () => {
    if (element.isConnected) return land(element);
    const [after, around] = [alike(), key && parent.querySelector(`[data-key="${CSS.escape(key)}"]`)];
    const double = after.length === before.length ? after[before.indexOf(element)] : undefined;
    if (double || around || parent !== document.body) land(double ?? (around || parent));
    else focusContent();
  };
}

/** Focuses the heading of what is shown beside the navigation. */
export function focusContent() {
  const shown = (/** @type {string} */ selector) =>
    [...document.querySelectorAll(selector)].find((it) => it.getClientRects().length > 0);
  const start = shown("main h1") ?? shown("h1") ?? shown("main");
  if (start) land(start);
}

/** Returns whether the focus is on something that can be seen within one of these elements. @param {string} selector */
export const isFocusIn = (selector) =>
  Boolean(document.activeElement?.closest(selector) && document.activeElement.getClientRects().length > 0);
