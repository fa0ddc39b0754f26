// Keeps text as text in omp, which has no switch for that. omp loads this in every subagent too.
// wecrew appends the default export when it writes the file out.

import { existsSync } from "node:fs";
import { join } from "node:path";

/** @import { ContextEvent, ExtensionFactory } from "@oh-my-pi/pi-coding-agent" */
/** @typedef {ContextEvent["messages"][number]} Message */

/** wecrew puts this before whatever omp would act on in a prompt. The model is to see the text without it. */
const MARK = "\u2063";

/**
 * @param {string | null} paneFolders For an omp that was started by hand, the folder that tells whether wecrew has it.
 * @returns {ExtensionFactory}
 */
export function extension(paneFolders) {
  const isOurs = () => paneFolders === null || existsSync(join(paneFolders, String(process.pid), "claim.json"));

  return (omp) => {
    // A subagent's prompt is written by a model, so the files that it mentions have passed no approval. The subagent
    // can still read them with its tool. Only subagents have no interface.
    omp.on("message_start", ({ message }, { hasUI }) => {
      // Emptied in the history as well, since a compaction does not come by `context`.
      if (message.role === "fileMention" && !hasUI && isOurs()) message.files = [];
    });
    omp.on("context", ({ messages }, { hasUI }) => {
      const keepsFiles = hasUI || !isOurs();
      return { messages: messages.filter(({ role }) => keepsFiles || role !== "fileMention").map(unmarked) };
    });
  };
}

/**
 * @param {Message} message
 * @returns {Message}
 */
function unmarked(message) {
  /** @param {string} text */
  const clean = (text) => text.replaceAll(MARK, "");
  if (message.role === "compactionSummary" && message.summary.includes(MARK)) {
    return { ...message, summary: clean(message.summary) };
  }
  if (message.role !== "user") return message;
  const { content } = message;
  if (typeof content === "string") return content.includes(MARK) ? { ...message, content: clean(content) } : message;
  if (!content.some((block) => block.type === "text" && block.text.includes(MARK))) return message;
  return { ...message, content: content.map((block) => (block.type === "text" ? { ...block, text: clean(block.text) } : block)) };
}
