// Shows a session or a chat by its face and its name.

/** @import { Party } from "./types/common.js" */
/** @import { Session } from "./types/talks.js" */
import { linkToken } from "./api.js";
import { h, styled } from "./dom.js";
import { channelName, t } from "./i18n.js";
import { icon } from "./icons.js";
import { sessionAt, sessionOf } from "./places.js";

const HUES = [162, 215, 262, 24, 336, 190, 42, 292];
/** @type {Record<string, import("./icons.js").Icon>} */
const CHANNEL_ICONS = { wecom: "building", terminal: "terminal", web: "globe", hub: "plug" };

/** @param {number} session */
const hueOf = (session) => HUES[(session - 1) % HUES.length];

/** @param {string} name */
const initial = (name) => ([...name][0] ?? "").toUpperCase();

/** @param {{ id: number, name: string }} session @returns {Party} */
export const asParty = ({ id, name }) => ({ peer: `s${id}`, name, channel: null });

/** A chat is called by its channel and its person, and a session by its `.name`. @param {Party} party */
export function nameOf({ name, channel, who, channels }) {
  if (!channel) return `.${name}`;
  if (channels) return `${channels.map(channelName).join(" / ")} · ${t("who_owner")}`;
  return who ? `${channelName(channel)} · ${t(`who_${who}`, name)}` : channelName(channel);
}

/** @param {Party["channel"] & {}} channel */
const channelIcon = (channel) => icon(CHANNEL_ICONS[channel] ?? "talks");

/** @param {Party} party @param {Session["state"]} [state] */
export function avatar(party, state) {
  if (party.channel) return h("span", `avatar of-chat ${party.channel}`, channelIcon(party.channel));
  const face = h("span", { class: `avatar ${state ?? ""}`, "aria-hidden": "true" }, initial(party.name));
  return styled(face, { "--hue": hueOf(sessionOf(party) ?? 1) });
}

/**
 * A session's name leads to its own side of things.
 * @param {Party} party
 * @param {string} [towards]  The peer whose talk with it to open.
 */
export function named(party, towards) {
  const session = linkToken ? undefined : sessionOf(party);
  if (!session) return h("span", "name", nameOf(party));
  return h("a", { class: "name", href: `${sessionAt(session)}${towards ? `/${towards}` : ""}` }, nameOf(party));
}
