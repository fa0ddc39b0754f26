// Lets wecrew share omp's terminal interface. It writes what happens to a journal in the pane folder, and takes
// orders from a file there, so it does not mind whether a daemon runs. omp loads this in every subagent too.
// wecrew appends the default export when it writes the file out.

import { execFile } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, unlinkSync } from "node:fs";
import { join } from "node:path";

/** @import { ExtensionAPI, ExtensionContext, ExtensionFactory } from "@oh-my-pi/pi-coding-agent" */

/**
 * @typedef {[string, ...string[]]} Command Reads JSON, and prints its answer.
 *
 * @typedef {object} Setup
 * @property {string} folder The pane folder; or, by hand, the folder in which it is named after the process.
 * @property {boolean} byHand
 * @property {Command} notice
 * @property {Command} hook
 * @property {number} patienceMs How long a tool call may wait for a person.
 * @property {{ name: string, description: string, parameters: object }[]} tools
 * @property {Parameters<ExtensionAPI["setThinkingLevel"]>[0] | null} effort
 *
 * @typedef {"abort" | "compact" | { message: Parameters<ExtensionAPI["sendUserMessage"]>[0] }} Order
 */

const LOOK_EVERY_MS = 100;
/** For how many looks omp must be idle after it has said that it would go on. */
const LOOKS_IN_DOUBT = 10;
const MOST_OUTPUT = 4000;

/**
 * @param {Setup} setup
 * @returns {ExtensionFactory}
 */
export function extension(setup) {
  const paneFolder = setup.byHand ? join(setup.folder, String(process.pid)) : setup.folder;
  const journal = join(paneFolder, "journal");
  /** @param {object} record */
  const note = (record) => {
    if (existsSync(join(paneFolder, "claim.json"))) {
      appendFileSync(journal, `${JSON.stringify(record, wellFormed)}\n`, { mode: 0o600 });
    }
  };

  return (omp) => {
    const follow = keepJournal(omp, note);
    /** @param {unknown} _event @param {ExtensionContext} context */
    const tellWhere = async (_event, { mode, cwd, sessionManager }) => {
      const where = { session_id: sessionManager.getSessionFile(), transcript_path: journal, cwd };
      if (mode === "tui") await run(setup.notice, { hook_event_name: "SessionStart", ...where });
    };
    omp.on("session_switch", tellWhere);
    omp.on("session_branch", tellWhere);
    omp.on("session_start", async (event, context) => {
      if (context.mode !== "tui") return;
      if (setup.effort) omp.setThinkingLevel(setup.effort);
      if (setup.byHand) await override(omp, "extensionHandlers.toolCallTimeoutMs", setup.patienceMs);
      context.setInterval(() => {
        follow(context);
        obey(take(join(paneFolder, "input.json")), omp, context, note);
      }, LOOK_EVERY_MS);
      await tellWhere(event, context);
    });
    for (const { name, description, parameters } of setup.tools) {
      omp.registerTool({
        name,
        label: name,
        description,
        parameters: /** @type {never} */ (parameters),
        loadMode: "essential",
        async execute(_id, input, signal) {
          const { text, failed } = JSON.parse(await run(setup.hook, { tool: name, arguments: input }, signal));
          if (failed) throw new Error(text);
          return { content: [{ type: "text", text }] };
        },
      });
    }
  };
}

/**
 * Changes one of omp's settings until it exits. From version 19 on, each setting has an object of its own for that.
 *
 * @param {ExtensionAPI} omp
 * @param {"extensionHandlers.toolCallTimeoutMs"} key
 * @param {number} value
 */
async function override({ pi: { settings } }, key, value) {
  if (typeof settings.override === "function") return settings.override(key, value);
  const registry = "@oh-my-pi/pi-coding-agent/config/registry";
  (await import(registry)).lookup(key).override(settings, value);
}

/**
 * Where omp has a frame for it in its RPC mode, a record has that form.
 *
 * @param {ExtensionAPI} omp
 * @param {(record: object) => void} note
 * @returns {(context: ExtensionContext) => void} To be called at every look.
 */
function keepJournal(omp, note) {
  let [isRetrying, isInDoubt, idleLooks] = [false, false, 0];
  /** @param {ExtensionContext} context @param {object} record */
  const noteOwn = (context, record) => (context.mode === "tui" ? note(record) : undefined);
  /** @param {ExtensionContext} context */
  const end = (context) => {
    isInDoubt = false;
    noteOwn(context, { type: "end", ...sizeOf(context) });
  };

  omp.on("message_end", ({ message }, context) => {
    if (context.mode !== "tui") {
      const event = { type: "message_end", message: { ...message, content: [] } };
      if (message.role === "assistant") note({ type: "subagent_event", payload: { event } });
    } else if (message.role === "user") {
      note({ type: "prompt", text: textOf(message.content) });
    } else if (message.role === "custom" && message.customType === "async-result") {
      note({ type: "woke" });
    } else if (message.role === "assistant") {
      message.content.forEach((block) => block.type === "thinking" && note({ type: "thought", text: block.thinking }));
      note({ type: "message_end", message });
    }
  });
  omp.on("tool_execution_start", (event, context) => noteOwn(context, event));
  omp.on("tool_execution_end", (event, context) => {
    const text = textOf(/** @type {{ content?: [] } | undefined} */ (event.result)?.content ?? []);
    noteOwn(context, { ...event, result: { content: text.slice(0, MOST_OUTPUT) } });
  });
  omp.on("session_compact", (_event, context) => noteOwn(context, { type: "compacted", ...sizeOf(context) }));
  omp.on("auto_retry_start", () => void (isRetrying = true));
  omp.on("auto_retry_end", () => void (isRetrying = false));
  omp.on("agent_start", () => void (isRetrying = isInDoubt = false));
  // It says the same whether it goes on at once or waits for a background job.
  omp.on("agent_end", ({ willContinue }, context) => (willContinue ? void (isInDoubt = true) : end(context)));

  return (context) => {
    idleLooks = isInDoubt && !isRetrying && context.isIdle() ? idleLooks + 1 : 0;
    if (idleLooks >= LOOKS_IN_DOUBT) end(context);
  };
}

/**
 * @param {Order | undefined} order
 * @param {ExtensionAPI} omp
 * @param {ExtensionContext} context
 * @param {(record: object) => void} note
 */
function obey(order, omp, context, note) {
  if (order === "abort") {
    context.abort();
  } else if (order === "compact") {
    const done = () => note({ type: "done" });
    context.compact().then(done, done);
  } else if (order) {
    // This way round the editor, a draft stays as it is and no text is a command.
    omp.sendUserMessage(order.message, context.isIdle() ? undefined : { deliverAs: "steer" });
  }
}

/**
 * Whoever removes the file has the order, so wecrew can withdraw it.
 *
 * @param {string} file
 * @returns {Order | undefined}
 */
function take(file) {
  try {
    const text = existsSync(file) && readFileSync(file, "utf8");
    if (text === false) return undefined;
    unlinkSync(file);
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * @param {Command} command
 * @param {object} input
 * @param {AbortSignal} [signal]
 * @returns {Promise<string>}
 */
function run([program, ...args], input, signal) {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { cwd: "/", signal, maxBuffer: Infinity }, (error, output, complaint) =>
      error ? reject(new Error(complaint.trim() || error.message)) : resolve(output),
    );
    child.stdin?.on("error", () => {}).end(JSON.stringify(input, wellFormed));
  });
}

/** @param {ExtensionContext} context */
function sizeOf(context) {
  const usage = context.getContextUsage();
  return usage && { tokens: Math.round(usage.tokens), window: usage.contextWindow };
}

/** @param {string | { type: string, text?: string }[]} content */
function textOf(content) {
  return typeof content === "string" ? content : content.flatMap((block) => block.text ?? []).join("\n");
}

/**
 * Half of an emoji is not valid in the JSON that wecrew reads.
 *
 * @param {string} _key
 * @param {unknown} value
 */
function wellFormed(_key, value) {
  return typeof value === "string" ? value.toWellFormed() : value;
}
