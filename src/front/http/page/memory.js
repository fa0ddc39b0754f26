// The memories of sessions, workspaces and chats, and the dialog in which one is edited.

/** @import { Paged, Party, View, Views } from "./types/common.js" */
/** @import { Base, Memory } from "./types/memory.js" */
import { api } from "./api.js";
import { action, discardButton, drasticAction, pageNumber } from "./controls.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { draftOf, keepDraft, kept } from "./drafts.js";
import { t } from "./i18n.js";
import { form, heading, page, pager, pill, toast } from "./parts.js";
import { nameOf } from "./party.js";
import { sessionAt } from "./places.js";

/** Memories are files, so the store does not say when one changes. */
const POLL_MILLIS = 3000;

/** @type {Views} */
export const memoryViews = {
  memory: (session, at) => ({
    ...(session && session !== "page" ? sessionPage(Number(session)) : listPage(pageNumber(at))),
    pollMillis: POLL_MILLIS,
  }),
};

/** @param {number} at @returns {View} */
function listPage(at) {
  /** @type {View} */
  const view = page(
    () => api(`memory?page=${at}`),
    (/** @type {Paged<Memory>} */ memories) => [
      heading(t("memory"), { about: t("memory_about") }),
      entries(memories.items, view),
      pager(memories, (to) => `#/memory/page/${to}`),
    ],
  );
  return view;
}

/** @param {number} id @returns {View} */
function sessionPage(id) {
  /** @type {View} */
  const view = page(
    () => api(`memory/${id}`),
    (/** @type {{ session: Party, memories: Memory[] }} */ { session, memories }) => [
      heading(t("memory_of", nameOf(session)), { back: sessionAt(id), about: t("memory_about") }),
      entries(memories, view),
    ],
  );
  return view;
}

/** @param {Memory} memory */
const titleOf = ({ party, folder }) => (party ? nameOf(party) : (folder ?? ""));

/** @param {Memory[]} memories @param {View} view */
const entries = (memories, view) =>
  h(
    "div",
    "entries",
    memories.map((memory) => entry(memory, view)),
  );

/** @param {Memory} memory @param {View} view */
function entry(memory, view) {
  const { scope, id, belongs_to, text, proposals, fault } = memory;
  const edit = () => openEditor(`memory/${scope}/${id}`, () => view.refresh().catch(() => {}));
  const about = [t(`memory_scope_${scope}`), belongs_to && t("belongs_to_chat", nameOf(belongs_to))];
  return h(
    "article",
    "panel entry memory",
    h(
      "header",
      "",
      h("div", "grows", h("h2", "", titleOf(memory)), h("small", "", about.filter(Boolean).join(" · "))),
      !fault && action(`edit-${scope}-${id}`, t(text ? "edit_entry" : "write_memory"), edit),
    ),
    fault ? h("p", "trouble verbatim", fault) : text && h("p", "verbatim", text),
    proposals > 0 && h("p", "", pill("waiting", t("memory_proposals", proposals))),
  );
}

/**
 * Opens the editor. A draft is kept with the text that it began from, and the daemon refuses a save if that is not the
 * present text. So what an agent wrote meanwhile is replaced only after it has been shown here.
 * @param {string} route
 * @param {() => void} onSaved
 */
async function openEditor(route, onSaved) {
  /** @type {Memory} */
  let seen = await api(route);
  const [textKey, baseKey] = [`memory:${seen.path}`, `memory-base:${seen.path}`];
  const draftBase = draftOf(textKey) === null ? null : draftOf(baseKey);
  /** @type {Base} */
  let base = draftBase ? JSON.parse(draftBase) : { revision: seen.revision, text: seen.text };
  const text = kept(textKey, h("textarea", { name: "text", rows: 12, autofocus: true }, seen.text));
  const [count, meanwhile] = [h("small"), h("div", { class: "meanwhile", tabindex: -1 })];
  const submit = h("button", "button primary", t("save"));
  const overwrite = drasticAction("overwrite", t("save_over_memory"), t("save_over_memory_hint"), () => {
    rebase();
    text.form?.requestSubmit();
  });

  const showCount = () => {
    const length = [...text.value.trim()].length;
    count.textContent = t("memory_length", length, seen.most_chars);
    count.classList.toggle("trouble", length > seen.most_chars);
  };
  const takeIn = (/** @type {string} */ added) => {
    text.value = `${text.value.trimEnd()}\n${added}`.trimStart();
    rebase();
  };
  const rebase = () => {
    base = { revision: seen.revision, text: seen.text };
    text.dispatchEvent(new Event("input"));
    showConflict();
    text.focus();
  };
  const showConflict = () => {
    meanwhile.hidden = seen.revision === base.revision;
    meanwhile.replaceChildren(...(meanwhile.hidden ? [] : conflict(base.text, seen.text, takeIn, overwrite)));
    submit.disabled = !meanwhile.hidden;
    if (!meanwhile.hidden) meanwhile.focus();
  };
  const save = async () => {
    const reply = await api(route, { revision: base.revision, text: text.value }).catch(async (refusal) => {
      seen = await api(route);
      showConflict();
      throw refusal;
    });
    keepDraft(baseKey, null);
    dialog.close();
    toast(reply.text);
    onSaved();
  };
  text.addEventListener("input", () => {
    keepDraft(baseKey, JSON.stringify(base));
    showCount();
  });
  const dialog = openDialog(
    t("memory_of", titleOf(seen)),
    form(
      "fields memory-form",
      save,
      meanwhile,
      h("label", "", t(`memory_hint_${seen.scope}`), text),
      h("p", "memory-facts", count, h("small", "", seen.path)),
      h(
        "div",
        "buttons",
        submit,
        discardButton(() => keepDraft(baseKey, null)),
      ),
    ),
  );
  showCount();
  showConflict();
}

/**
 * Shows the text that a memory has now, with its new lines marked. If lines were only added, it offers to take them in.
 * @param {string} before
 * @param {string} now
 * @param {(added: string) => void} takeIn
 * @param {HTMLElement} overwrite
 */
function conflict(before, now, takeIn, overwrite) {
  const [old, lines] = [new Set(before.split("\n")), now.split("\n")];
  const isAppended = now.startsWith(before ? `${before}\n` : "");
  const shown = lines.map((line) => h(old.has(line) ? "span" : "mark", "", `${line}\n`));
  const onclick = () => takeIn(now.slice(before.length).trim());
  const append = h("button", { class: "button primary", type: "button", onclick }, t("take_new_lines"));
  return [
    h("p", "", t("memory_conflict")),
    h("pre", { class: "verbatim", tabindex: 0 }, shown),
    h("div", "buttons", isAppended && append, overwrite),
  ];
}
