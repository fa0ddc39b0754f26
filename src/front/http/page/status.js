// The channels' connections, and how much is held for each chat.

/** @import { Views } from "./types/common.js" */
/** @import { Chat, Connection, Status } from "./types/status.js" */
import { api, request } from "./api.js";
import { h } from "./dom.js";
import { kept } from "./drafts.js";
import { channelName, t } from "./i18n.js";
import { icon } from "./icons.js";
import { form, heading, page, pill, section } from "./parts.js";
import { avatar, nameOf } from "./party.js";

/** @type {Views} */
export const statusViews = { status: () => ({ ...page(() => api("status"), draw), pollMillis: 2000 }) };

/** @param {Status} status */
function draw({ version, channels, chats }) {
  const rows = (/** @type {Node[]} */ items, /** @type {string} */ hint) =>
    h("div", "panel rows", items.length ? items : h("p", "faint", hint));
  return [
    heading(t("status"), { about: `wecrew ${version}` }),
    section(t("channels"), rows(channels.flatMap(connection), t("no_channels"))),
    section(t("chats"), rows(chats.map(chat), "")),
  ];
}

/** @param {Connection} connection @param {number} row */
function connection({ channel, chat: party, account, state, last_error, qr_url }, row) {
  const isBroken = state === "expired" || state === "refused" || state === "kicked";
  const summary = h(
    "div",
    "",
    avatar({ peer: "", name: "", channel }),
    h("span", "grows", h("span", "", party ? nameOf(party) : channelName(channel)), h("small", "", account)),
    pill(state === "connected" ? "accepted" : isBroken ? "failed" : "waiting", t(`link_${state}`)),
  );
  const advice = [
    isBroken && h("p", "", t(`link_${state}_advice`)),
    last_error && h("p", "trouble verbatim", last_error),
    ...(state === "waiting_for_code"
      ? [pairingForm()]
      : qr_url
        ? scanning(row, qr_url)
        : [(state === "expired" || state === "waiting_for_scan") && h("p", "faint", t("code_is_coming"))]),
  ].filter(Boolean);
  return advice.length > 0 ? [summary, h("div", "login", advice)] : [summary];
}

function pairingForm() {
  const label = t("pairing_code");
  const digits = h("input", { name: "text", inputmode: "numeric", required: true, placeholder: label });
  digits.ariaLabel = label;
  const send = h("button", "button primary", t("send"));
  return form("inline", (code) => api("status/code", code), kept("pairing-code", digits), send);
}

/**
 * Shows the QR code. A phone cannot scan its own screen, so the code's address is offered too.
 * @param {number} row
 * @param {string} address
 */
function scanning(row, address) {
  const link = h("a", { class: "button", href: address, target: "_blank", rel: "noreferrer" }, t("open_login_address"));
  return [loginCode(row), h("p", "faint", t("scan")), /^https?:/.test(address) && link];
}

/** The address of each row's picture, which is given up when the next one comes. @type {Map<number, string>} */
const pictures = new Map();

/** The picture is fetched by hand, as the request of an image would lack the page's key. @param {number} row */
function loginCode(row) {
  const image = h("img", { alt: t("login_code") });
  const show = (/** @type {Blob} */ picture) => {
    URL.revokeObjectURL(pictures.get(row) ?? "");
    pictures.set(row, URL.createObjectURL(picture));
    image.setAttribute("src", pictures.get(row) ?? "");
  };
  request(`status/qr/${row}`)
    .then((response) => response.blob())
    .then(show, () => image.remove());
  return image;
}

/** @param {Chat} chat */
function chat({ id, session, sends_left, held_count, ...party }) {
  const about = h("small", "", nameOf(session), sends_left !== null && ` · ${t("sends_left", sends_left)}`);
  const summary = [avatar(party), h("span", "grows", h("span", "", nameOf(party)), about)];
  if (held_count === 0) return h("div", "", summary);
  const link = { class: "has-held", href: `#/held/${id}`, "data-key": `held-${id}` };
  return h("a", link, summary, pill("waiting", t("held_count", held_count), icon("chevron")));
}
