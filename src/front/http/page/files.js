// Opens and shows files. They are fetched by script, as a link or an image would not send the page's key.

import { request } from "./api.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { attempt } from "./parts.js";

/** A longer text is only offered for saving. */
const LONGEST_SHOWN = 1 << 20;

/** @param {string} path */
const fetchFile = async (path) => (await request(path)).blob();

/**
 * Shows a picture, a recording or a text in a dialog, and saves any other file.
 * @param {string} path  The route that serves it.
 * @param {string} name
 */
export async function openFile(path, name) {
  const file = await fetchFile(path);
  const [src, [kind]] = [URL.createObjectURL(file), file.type.split("/")];
  const save = h("a", { class: "button", href: src, download: name }, icon("down"), t("download"));
  const content =
    kind === "image"
      ? h("img", { src, alt: name })
      : kind === "video" || kind === "audio"
        ? h(kind, { src, controls: true })
        : kind === "text" &&
          file.size <= LONGEST_SHOWN &&
          h("pre", { class: "verbatim", tabindex: 0 }, await file.text());
  if (content) {
    openDialog(name, h("div", "viewer", content, save)).addEventListener("close", () => URL.revokeObjectURL(src));
    return;
  }
  save.click();
  // The browser reads it after this click has returned.
  setTimeout(() => URL.revokeObjectURL(src), 60_000);
}

/**
 * Draws a file as a button that opens it. A picture is fetched and shown once it comes into view.
 * @param {string} path
 * @param {string} name
 * @param {boolean} [isPicture]
 */
export function fileButton(path, name, isPicture = false) {
  const onclick = () => attempt(button, () => openFile(path, name));
  const button = h("button", { class: "attachment", type: "button", onclick }, icon("file"), name);
  if (!isPicture) return button;
  const show = (/** @type {Blob} */ file) => {
    const src = URL.createObjectURL(file);
    const onload = () => {
      URL.revokeObjectURL(src);
      button.classList.add("picture");
      button.replaceChildren(image);
    };
    const image = h("img", { src, alt: name, onload, onerror: () => URL.revokeObjectURL(src) });
  };
  const watcher = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    watcher.disconnect();
    // If it cannot be had, the button stays, and says why when it is pressed.
    fetchFile(path).then(show, () => {});
  });
  watcher.observe(button);
  return button;
}
