// The messages that have not gone out to one chat.

/** @import { Views } from "./types/common.js" */
/** @import { Held, Queue } from "./types/status.js" */
import { api } from "./api.js";
import { action, change, drasticAction, pageNumber } from "./controls.js";
import { h } from "./dom.js";
import { fileButton } from "./files.js";
import { moment } from "./format.js";
import { t } from "./i18n.js";
import { empty, fold, heading, page, pager, pill } from "./parts.js";
import { nameOf } from "./party.js";
import { prose } from "./prose.js";

/** @type {Views} */
export const heldViews = {
  held: (chat, at) => ({
    ...page(
      () => api(`held/${Number(chat)}?page=${pageNumber(at)}`),
      (queue) => draw(`held/${Number(chat)}`, queue),
    ),
    pollMillis: 5000,
  }),
};

/** @param {string} path  The chat's queue, as a route and as an address. @param {Queue} queue */
function draw(path, queue) {
  const { chat, has_stuck, newest, messages } = queue;
  const top = heading(t("held_messages"), { back: "#/status", about: nameOf(chat) });
  if (messages.total === 0) return [top, empty("check", t("nothing_held"), t("nothing_held_hint"))];
  const all = { through: newest };
  return [
    top,
    h("p", "caution", outlook(queue)),
    h(
      "div",
      "buttons held-all",
      has_stuck && action("resend-all", t("resend_all"), () => change(`${path}/resend`, all)),
      drasticAction("drop-all", t("drop_all"), t("drop_all_hint", messages.total), () => change(`${path}/drop`, all)),
    ),
    h(
      "div",
      "entries",
      messages.items.map((it) => message(path, it)),
    ),
    pager(messages, (to) => `#/${path}/${to}`),
  ];
}

/** Says when what waits, or is resent, will go. @param {Queue} queue */
function outlook({ hindrance, sends_left }) {
  if (hindrance === "disconnected")
    return [t("held_until_connected"), " ", h("a", { href: "#/status" }, t("held_see_status"))];
  if (hindrance === "allowance_spent") return t("held_until_message");
  return sends_left === null ? t("held_can_go") : t("held_within_allowance", sends_left);
}

/** @param {string} path @param {Held} held */
function message(path, held) {
  const { id, at, state, summary, is_partly_sent } = held;
  const one = { only: id };
  const buttons = h(
    "div",
    "buttons",
    state !== "waiting" && action(`resend-${id}`, t("resend_one"), () => change(`${path}/resend`, one)),
    drasticAction(`drop-${id}`, t("drop_one"), t("drop_one_hint", summary), () => change(`${path}/drop`, one)),
  );
  const standing = pill(state === "parked" ? "failed" : "waiting", t(`held_${state}`));
  return h(
    "article",
    "panel entry held",
    h("header", "", standing, h("time", "", moment(at)), buttons),
    content(held),
    is_partly_sent && h("small", "", t("held_partly_sent")),
  );
}

/** @param {Held} held */
function content(held) {
  if (held.kind === "file") {
    const file = fileButton(`deliveries/${held.id}/file`, held.summary, held.is_picture);
    return h("div", "held-file", file, held.is_picture && h("small", "", held.summary));
  }
  const opening = [h("span", "preview", held.summary), h("span", "link", t("read_whole"))];
  return held.is_long ? fold(`text-${held.id}`, "", opening, prose(held.html)) : prose(held.html);
}
