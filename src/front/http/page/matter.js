// Puts something that waits for the person into a few words, for the list and for a notification.

/** @import { Item } from "./types/waiting.js" */
import { channelName, t } from "./i18n.js";
import { nameOf } from "./party.js";
import { sessionAt, sessionOf } from "./places.js";

/** @param {Item} item */
export function headline(item) {
  switch (item.kind) {
    case "question":
      return t(`waits_${item.topic}`, item.session ? nameOf(item.session) : "wecrew");
    case "login":
      return t(`waits_${item.state}`, channelName(item.channel));
    case "task":
      return t(`waits_${item.state}`, item.task);
    case "held":
      return t("waits_held", item.count, nameOf(item.session));
    case "unsent":
      return t("waits_unsent", item.count, nameOf(item.chat));
  }
}

/** @param {Item} item */
export const gistOf = (item) => (item.kind === "question" ? item.asked.title : "gist" in item ? item.gist : "");

/** Returns the address that has the buttons for it. @param {Item} item */
export function placeOf(item) {
  switch (item.kind) {
    case "question":
      return "#/waiting";
    case "task":
      return `#/task/${item.task}`;
    case "held":
      return sessionAt(sessionOf(item.session) ?? 0);
    case "unsent":
      return `#/held/${item.chat_id}`;
    case "login":
      return "#/status";
  }
}
