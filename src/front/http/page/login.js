// Logs in and out, and shows how to log in.

import { h } from "./dom.js";
import { forgetAllDrafts } from "./drafts.js";
import { t } from "./i18n.js";
import { stopNotifying } from "./notify.js";
import { notice } from "./parts.js";
import { languageChoice } from "./preferences.js";

const PATIENCE = 10_000;
/** The daemon sends a login link that is no longer good to this address. */
const isLinkUsed = location.hash === "#used";

/** A login ends with the key in the address, where it must not stay. Any site can link to such an address, so it is tried first. */
export async function takeKey() {
  const key = location.hash.match(/^#key=(\w+)$/)?.[1];
  if (key || isLinkUsed) history.replaceState(null, "", "/");
  if (!key) return;
  const asking = { headers: { "x-wecrew-key": key }, signal: AbortSignal.timeout(PATIENCE) };
  const trial = await fetch("/api/me", asking).catch(() => null);
  if (!trial || trial.ok || trial.status > 500) localStorage.setItem("key", key);
}

/** The key goes first, as without it this browser reads nothing even if the daemon cannot be told. */
export async function logOut() {
  localStorage.removeItem("key");
  forgetAllDrafts();
  dispatchEvent(new Event("loggedout"));
  await stopNotifying();
  const telling = fetch("/api/logout", { method: "POST", signal: AbortSignal.timeout(PATIENCE) });
  if ((await telling.catch(() => null))?.ok) location.reload();
}

/** An app on an iPhone's home screen has its own storage and no address bar, so a link can reach it only by pasting. */
function linkField() {
  const problem = h("p", { class: "trouble", id: "link-problem", role: "alert" }, isLinkUsed && t("link_used"));
  const field = h("input", {
    required: true,
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: "false",
    inputmode: "url",
    placeholder: t("paste_link"),
    "aria-label": t("paste_link"),
    "aria-describedby": problem.id,
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    // Only the token is taken, so a link that was printed for the daemon's other address works too.
    const token = field.value.match(/\/login\/([\w-]+)/)?.[1];
    if (token) location.assign(`/login/${token}`);
    else problem.textContent = t("not_a_link");
  };
  const row = h("div", "inline", field, h("button", "button primary", t("log_in_now")));
  return h("form", { class: "fields", onsubmit }, row, problem);
}

/** @param {boolean} hasCookie  The browser has a login without its key, which it can still end. */
export const loginScreen = (hasCookie) =>
  notice(
    "lock",
    t("log_in"),
    h("p", "", t("log_in_hint"), h("code", "command", "wecrew web")),
    linkField(),
    languageChoice(),
    hasCookie && h("button", { class: "button", onclick: logOut }, t("log_out")),
  );
