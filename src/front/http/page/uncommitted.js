// Shows all that is not committed in a session's workspace.

/** @import { Paged, Party, View, Views } from "./types/common.js" */
/** @import { FileChange } from "./types/details.js" */
import { api } from "./api.js";
import { fileDiff } from "./diff.js";
import { h } from "./dom.js";
import { clock } from "./format.js";
import { t } from "./i18n.js";
import { icon } from "./icons.js";
import { ownTalkAt } from "./own-talk.js";
import { attempt, empty, heading, page, pager } from "./parts.js";
import { named } from "./party.js";

/** @typedef {{ session: Party, folder: string, files: Paged<FileChange>, at: number }} Uncommitted */

/** @type {Views} */
export const uncommittedViews = { changes: (id, at) => uncommittedPage(Number(id), Number(at) || 1) };

/**
 * Reading a workspace costs too much to do at each event, so it is read again only on request.
 * @param {number} id
 * @param {number} number
 */
function uncommittedPage(id, number) {
  /** @type {Uncommitted | undefined} */
  let known;
  const read = async () => (known = { ...(await api(`sessions/${id}/changes?page=${number}`)), at: Date.now() });
  const draw = (/** @type {Uncommitted} */ { session, folder, files, at }) => {
    const onclick = () => attempt(again, () => read().then(view.refresh));
    const again = h("button", { class: "button", "data-key": "again", onclick }, icon("again"), t("look_again"));
    const about = [named(session), h("code", "verbatim", folder), h("time", "", clock(at))];
    return [
      heading(t("uncommitted"), { back: ownTalkAt(id), about, tools: again }),
      files.total === 0
        ? empty("check", t("all_committed"))
        : h(
            "section",
            "section",
            files.items.map((file) => fileDiff(file)),
            pager(files, (to) => `#/changes/${id}/${to}`),
          ),
    ];
  };
  /** @type {View} */
  const view = page(async () => known ?? read(), draw);
  return view;
}
