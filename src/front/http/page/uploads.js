// Holds the files that are to go with the next message. Each is uploaded at once, so that it outlasts a reload.

import { api } from "./api.js";
import { h } from "./dom.js";
import { draftOf, keepDraft } from "./drafts.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { attempt, iconButton, toast } from "./parts.js";

/** The daemon's limit. It is checked here too, so that nobody waits for an upload that will be refused. */
const MOST_MEGABYTES = 100;

/**
 * @typedef {object} Entry
 * @property {string} name
 * @property {File} [file]  It is absent after a reload.
 * @property {object} [upload]  What the daemon calls it, once it has it.
 * @property {Promise<void>} [underWay]
 */

/** Each session's entries, kept here as its box is made anew with each visit. @type {Map<number, Entry[]>} */
const trays = new Map();

/** @param {number} session @param {() => void} onChange */
export function uploadTray(session, onChange) {
  const [key, node] = [`files:${session}`, h("div", "tray")];
  /** @type {Entry[]} */
  const entries = trays.get(session) ?? JSON.parse(draftOf(key) ?? "[]");
  trays.set(session, entries);

  const chip = (/** @type {Entry} */ entry) =>
    h(
      "span",
      `chip ${entry.upload || entry.underWay ? "" : "trouble"}`,
      entry.underWay ? h("span", "spinner") : icon(entry.upload ? "file" : "again"),
      h("span", "name", entry.name),
      iconButton("close", t("remove_file", entry.name), () => remove((other) => other === entry)),
    );
  const changed = () => {
    const uploaded = entries.filter((entry) => entry.upload).map(({ name, upload }) => ({ name, upload }));
    keepDraft(key, uploaded.length ? JSON.stringify(uploaded) : null);
    node.replaceChildren(...entries.map(chip));
    onChange();
  };
  const remove = (/** @type {(entry: Entry) => boolean} */ isMeant) => {
    entries.splice(0, entries.length, ...entries.filter((entry) => !isMeant(entry)));
    changed();
  };
  const start = (/** @type {Entry} */ entry) => {
    const query = new URLSearchParams({ name: entry.name, size: String(entry.file?.size) });
    entry.underWay = api(`uploads?${query}`, entry.file)
      .then((upload) => void (entry.upload = upload))
      .finally(() => {
        entry.underWay = undefined;
        changed();
      });
    changed();
    return entry.underWay;
  };
  node.replaceChildren(...entries.map(chip));
  // An upload may end after the person has left and come back.
  for (const { underWay } of entries) underWay?.then(changed, changed);

  return {
    node,
    isEmpty: () => entries.length === 0,
    add(/** @type {File[]} */ files) {
      for (const file of files) {
        if (file.size > MOST_MEGABYTES * 2 ** 20) {
          toast(t("file_too_large", file.name, MOST_MEGABYTES));
          continue;
        }
        const entry = { name: file.name, file };
        entries.push(entry);
        attempt(h("span"), () => start(entry));
      }
    },
    /** Waits for all uploads, and tries again those that failed. */
    async finish() {
      await Promise.all(entries.map((entry) => entry.upload ?? entry.underWay ?? start(entry)));
      return entries.flatMap((entry) => entry.upload ?? []);
    },
    forget: (/** @type {object[]} */ sent) => remove(({ upload }) => upload !== undefined && sent.includes(upload)),
  };
}
