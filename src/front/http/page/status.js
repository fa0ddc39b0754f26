// The channels, what is held for each chat, and the library.

/** @import { Views } from "./types/common.js" */
/** @import { Chat, Health, Status, Upload } from "./types/status.js" */
import { api, request } from "./api.js";
import { h } from "./dom.js";
import { compact, lately, moment } from "./format.js";
import { preferences } from "./frame.js";
import { icon } from "./icons.js";
import { fold, form, heading, page, pill, section } from "./parts.js";
import { avatar, nameOf } from "./party.js";
import { channelName, t } from "./i18n.js";

/** @type {Views} */
export const statusViews = { status: () => ({ ...page(() => api("status"), draw), pollMillis: 2000 }) };

/** @param {Status} status */
function draw({ version, channels, chats, documents, document_count }) {
  const rows = (/** @type {Node[]} */ items, /** @type {string} */ hint) =>
    h("div", "panel rows", items.length ? items : h("p", "faint", hint));
  return [
    heading(t("status"), { about: `wecrew ${version}`, tools: preferences() }),
    section(t("channels"), rows(channels.flatMap(channel), t("no_channels"))),
    section(t("chats"), rows(chats.map(chat), "")),
    section(`${t("library")} · ${document_count}`, rows(documents.map(upload), t("no_documents"))),
  ];
}

/** @param {Health} health @param {number} row */
function channel({ channel: kind, account, state, last_error, qr_url }, row) {
  const tone =
    state === "connected" ? "accepted" : ["expired", "refused", "kicked"].includes(state) ? "failed" : "waiting";
  const about = h(
    "span",
    "grows",
    h("span", "", channelName(kind)),
    h("small", "", [account, last_error].filter(Boolean).join(" · ")),
  );
  const nodes = [h("div", "", avatar({ peer: "", name: "", channel: kind }), about, pill(tone, t(`link_${state}`)))];
  if (state === "waiting_for_code") {
    const digits = h("input", {
      name: "text",
      inputmode: "numeric",
      required: true,
      placeholder: t("pairing_code"),
      "data-key": "code",
    });
    nodes.push(
      h(
        "div",
        "",
        form("inline", (code) => api("status/code", code), digits, h("button", "button primary", t("send"))),
      ),
    );
  } else if (qr_url) {
    nodes.push(h("div", "login", loginCode(row), h("p", "faint", t("scan"))));
  }
  return nodes;
}

/** The address of each row's picture, which is given up when the next one comes. @type {Map<number, string>} */
const pictures = new Map();

/** The picture is fetched by hand, as the request of an image would lack the page's key. @param {number} row */
function loginCode(row) {
  const image = h("img", { alt: t("scan") });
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
function chat({ session, sends_left, held, held_count, ...party }) {
  const about = h("small", "", nameOf(session), sends_left !== null && ` · ${t("sends_left", sends_left)}`);
  const summary = [
    avatar(party),
    h("span", "grows", h("span", "", party.name), about),
    held_count > 0 && pill("waiting", t("held_count", held_count)),
  ];
  if (held_count === 0) return h("div", "", summary);
  const items = held.map(({ at, state, summary: text }) =>
    h("div", "item", h("span", "", text), h("small", "", `${moment(at)} · ${t(`held_${state}`)}`)),
  );
  return fold(party.peer, "held", summary, items, h("p", "faint", t("held_hint")));
}

/** @param {Upload} upload */
function upload({ name, added_at, state, chars, belongs_to }) {
  const facts = [
    state === "ready" ? t("char_count", compact(chars)) : t(`document_${state}`),
    belongs_to,
    lately(added_at),
  ];
  return h(
    "div",
    "",
    h("span", "avatar of-chat", icon("file")),
    h("span", "grows", h("span", "", name), h("small", "", facts.filter(Boolean).join(" · "))),
  );
}
