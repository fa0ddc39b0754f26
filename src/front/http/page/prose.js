// Shows the server's rendering of Markdown, and colours its code.

/** @import { Html } from "./types/common.js" */
import { h } from "./dom.js";
import { t } from "./i18n.js";

const KEYWORDS = `as async await break case catch class const continue def defer do done elif else enum export extends false fi
  finally fn for from func function if impl import in interface let loop match mod mut new nil none null package private pub
  public raise return select self static struct switch then this throw trait true try type use var void where while with yield`;
const HASH_COMMENTS = /^(sh|bash|zsh|shell|console|py|python|rb|ruby|toml|ya?ml|ini|dockerfile|make(file)?)$/;
const STRING = String.raw`"(?:\\.|[^"\\\n])*"|(?<![\w&<])'(?:\\.|[^'\\\n])*'`;
const LONGEST_COLOURED = 20_000;

/** @param {Html} html */
export function prose(html) {
  const node = h("div", "prose");
  // The one place where a string becomes markup.
  node.innerHTML = html;
  for (const link of node.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noopener noreferrer" });
  // What scrolls sideways has to take the focus, or a keyboard could not scroll it.
  for (const table of node.querySelectorAll("table")) table.tabIndex = 0;
  // The box of a task list is named by its item.
  for (const box of node.querySelectorAll("input")) box.ariaLabel = box.parentElement?.textContent?.trim() || "-";
  for (const block of node.querySelectorAll("pre")) {
    const language = block.querySelector("code")?.className.replace("language-", "") ?? "";
    block.replaceWith(codeBlock((block.textContent ?? "").replace(/\n$/, ""), language, language));
  }
  return node;
}

/** @param {string} text @param {string} label @param {string} [language] */
export function codeBlock(text, label, language = "") {
  const code = h("code", "", coloured(text, language.toLowerCase()));
  const copy = async () => {
    // Without HTTPS there is no clipboard, so the text is selected instead.
    if (!navigator.clipboard) return getSelection()?.selectAllChildren(code);
    await navigator.clipboard.writeText(text);
    button.textContent = t("copied");
    setTimeout(() => (button.textContent = t("copy")), 1500);
  };
  const button = h("button", { type: "button", onclick: copy }, t("copy"));
  return h("figure", "code", h("figcaption", "", h("span", "", label), button), h("pre", { tabindex: 0 }, code));
}

/** By what most languages have in common. @param {string} text @param {string} language */
function coloured(text, language) {
  if (["", "text", "txt", "md", "markdown"].includes(language) || text.length > LONGEST_COLOURED) return [text];
  const comment = HASH_COMMENTS.test(language) ? String.raw`(?<!\S)#.*` : String.raw`(?<!:)//.*|/\*[^]*?\*/`;
  const kinds =
    language === "diff"
      ? { added: String.raw`^\+.*`, removed: "^-.*" }
      : {
          comment,
          string: STRING,
          number: String.raw`\b\d[\w.]*`,
          keyword: String.raw`\b(?:${KEYWORDS.split(/\s+/).join("|")})\b`,
        };
  const pattern = new RegExp(
    Object.values(kinds)
      .map((source) => `(${source})`)
      .join("|"),
    "gm",
  );
  const names = ["", ...Object.keys(kinds)];
  // Splitting gives the plain text, then one entry for each kind, and so on.
  return text
    .split(pattern)
    .map((piece, at) => (piece && at % names.length ? h("span", names[at % names.length], piece) : piece));
}
