// The library: its files, a search in them, and the text that was read from each.

/** @import { Child } from "./dom.js" */
/** @import { Paged, Party, View, Views } from "./types/common.js" */
/** @import { Findings, LibraryFile, Passage, Reading } from "./types/library.js" */
import { api } from "./api.js";
import { action, change, drasticAction, pageNumber } from "./controls.js";
import { h } from "./dom.js";
import { keepDraft, kept } from "./drafts.js";
import { openFile } from "./files.js";
import { compact, moment } from "./format.js";
import { language, t } from "./i18n.js";
import { icon } from "./icons.js";
import { empty, heading, page, pager, pill, section } from "./parts.js";
import { nameOf } from "./party.js";

const QUERY_DRAFT = "library:query";

/** @type {Views} */
export const libraryViews = {
  library: (kind, what = "", at, offset, query = "") =>
    kind === "search"
      ? searchPage(decoded(what), pageNumber(at))
      : kind === "file"
        ? filePage(Number(what), pageNumber(at), Number(offset), decoded(query))
        : listPage(pageNumber(what)),
};

/** Reads a word of the address. One with a stray `%` is taken as it stands. @param {string} word */
function decoded(word) {
  try {
    return decodeURIComponent(word);
  } catch {
    return word;
  }
}

/** @param {string} query @param {number} at */
const searchAt = (query, at) => `#/library/search/${encodeURIComponent(query)}/${at}`;

/** @param {Party | null} party */
const whose = (party) => party && pill("holder", h("span", "name", t("belongs_to_chat", nameOf(party))));

/** @param {LibraryFile} file */
const aboutFile = ({ state, chars, added_at }) =>
  `${state === "ready" ? t("char_count", compact(chars)) : t(`document_${state}`)} · ${moment(added_at)}`;

/** @param {string} [query]  The one whose results are shown. */
function searchBox(query) {
  const label = t("search_library");
  const field = h("input", { type: "search", value: query, placeholder: label, "aria-label": label });
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    const words = event.target instanceof HTMLFormElement ? event.target.querySelector("input")?.value.trim() : "";
    keepDraft(QUERY_DRAFT, null);
    location.hash = words ? searchAt(words, 1) : "#/library";
  };
  const go = h("button", { class: "button primary", "data-key": "find" }, t("find_passages"));
  return h("form", { class: "inline library-search", role: "search", onsubmit }, kept(QUERY_DRAFT, field), go);
}

/** @param {number} at */
const listPage = (at) =>
  page(
    () => api(`library?page=${at}`),
    (/** @type {Paged<LibraryFile>} */ files) => {
      if (files.total === 0) return [heading(t("library")), empty("book", t("library_is_empty"), t("no_documents"))];
      return [
        heading(t("library"), { about: t("library_size", files.total) }),
        searchBox(),
        h("div", "panel rows library-files", files.items.map(fileRow)),
        pager(files, (to) => `#/library/page/${to}`),
      ];
    },
  );

/** @param {LibraryFile} file */
const fileRow = (file) =>
  h(
    "a",
    { href: `#/library/file/${file.id}`, "data-key": `file-${file.id}` },
    h("span", "avatar of-chat", icon("file")),
    h("span", "grows", h("span", { title: file.name }, file.name), h("small", "", aboutFile(file))),
    whose(file.belongs_to),
  );

/**
 * A search may have to load a model, so it runs once, beside the page's refreshing, and not at every change.
 * @param {string} query
 * @param {number} at
 * @returns {View}
 */
function searchPage(query, at) {
  const results = h("div", { "aria-live": "polite" }, h("p", "faint", t("searching_library")));
  api(`library/search?q=${encodeURIComponent(query)}&page=${at}`).then(
    (found) => results.replaceChildren(findings(found, query)),
    (error) => results.replaceChildren(h("p", "trouble", error.message)),
  );
  return page(
    async () => query,
    () => [heading(t("library"), { back: "#/library" }), searchBox(query), results],
  );
}

/** @param {Findings} found @param {string} query */
function findings({ passages, cut_at }, query) {
  if (passages.total === 0) return empty("search", t("no_passages"), t("no_passages_hint"));
  return section(
    cut_at === null ? t("passage_count", passages.total) : t("best_passages", cut_at),
    h(
      "div",
      "entries",
      passages.items.map((it) => passage(it, query)),
    ),
    pager(passages, (to) => searchAt(query, to)),
  );
}

/** @param {Passage} passage @param {string} query */
function passage({ document: id, file, belongs_to, place, text, page: at, offset }, query) {
  const href = `#/library/file/${id}/${at}/${offset}/${encodeURIComponent(query)}`;
  const link = h("a", { class: "link", href }, file);
  return h(
    "article",
    "panel entry passage",
    h("header", "", h("h3", "", link), place && h("small", "", place), whose(belongs_to)),
    h("p", "verbatim", marked(text, query)),
  );
}

/**
 * Marks the query's words in a text. A single letter or character is marked only if it is the whole query.
 * @param {string} text
 * @param {string} query
 */
function marked(text, query) {
  const segments = [...new Intl.Segmenter(language, { granularity: "word" }).segment(query)];
  const words = segments.filter((it) => it.isWordLike && it.segment.length > 1).map((it) => it.segment);
  const patterns = [query, ...words].map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pieces = text.split(new RegExp(`(${patterns.join("|")})`, "i"));
  return pieces.map((piece, at) => (at % 2 ? h("mark", "", piece) : piece));
}

/**
 * Shows a text with the query's words marked, and scrolls to the passage that begins at `offset`.
 * @param {string} text
 * @param {number} offset
 * @param {string} query
 */
function atPassage(text, offset, query) {
  const [chars, anchor] = [[...text], h("span")];
  requestAnimationFrame(() => anchor.scrollIntoView({ block: "center" }));
  return [...marked(chars.slice(0, offset).join(""), query), anchor, ...marked(chars.slice(offset).join(""), query)];
}

/**
 * @param {number} id
 * @param {number} at
 * @param {number} offset
 * @param {string} query  It is empty unless a search led here.
 */
const filePage = (id, at, offset, query) =>
  page(
    () => api(`library/${id}?page=${at}`),
    (/** @type {Reading} */ file) => {
      const remove = async () => {
        await change(`library/${id}/remove`, {});
        location.replace("#/library");
      };
      const open = () => openFile(`library/${id}/original`, file.name);
      const [text] = file.text.items;
      const [back, shown] = query ? [searchAt(query, 1), atPassage(text, offset, query)] : ["#/library", text];
      return [
        heading(file.name, { back, about: [h("span", "", aboutFile(file)), whose(file.belongs_to)] }),
        h(
          "div",
          "buttons",
          file.has_original && action("original", [icon("file"), t("open_original")], open),
          drasticAction("remove", t("remove_from_library"), t("remove_from_library_hint", file.name), remove),
        ),
        ...[...(file.has_original ? [] : [t("original_is_gone")]), ...file.warnings].map((it) => h("p", "caution", it)),
        section(
          t("text_that_was_read"),
          text ? h("div", "panel verbatim library-text", shown) : h("p", "faint", t("no_text_was_read")),
          textPager(id, file.text),
        ),
      ];
    },
  );

/** @param {number} id @param {Paged<string>} text @returns {Child} */
function textPager(id, text) {
  const node = pager(text, (to) => `#/library/file/${id}/${to}`);
  node?.querySelector(".faint")?.replaceChildren(t("part_of_text", text.page, Math.ceil(text.total / text.size)));
  return node;
}
