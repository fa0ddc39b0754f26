// Holds each of omp's tool calls until wecrew has decided it. omp loads this in every subagent too.
// wecrew appends the default export when it writes the file out.

import { spawn } from "node:child_process";

/** @import { ExtensionFactory, ToolCallEventResult } from "@oh-my-pi/pi-coding-agent" */

/**
 * @param {[string, ...string[]]} command Reads a call as JSON, and prints the verdict.
 * @returns {ExtensionFactory}
 */
export function extension(command) {
  return (omp) => {
    /** @type {Map<string, AbortController>} */
    const waiting = new Map();

    omp.on("tool_call", async ({ toolCallId: id, toolName: name, input }, { cwd }) => {
      const wait = new AbortController();
      waiting.set(id, wait);
      try {
        const call = { id, name, input, cwd, read_only: name.startsWith("mcp__") && (await isReadOnly(name)) };
        return await ask(command, call, wait.signal);
      } finally {
        waiting.delete(id);
      }
    });
    // omp gives up on a call without telling its handler. Ending the command withdraws the question.
    omp.on("tool_execution_end", ({ toolCallId }) => waiting.get(toolCallId)?.abort());
    omp.on("session_shutdown", () => waiting.forEach((wait) => wait.abort()));

    // omp runs on without an extension that failed to load, but it does not start with a flag that nobody knows.
    omp.registerFlag("wecrew-gate", { type: "boolean", description: "Do not start without wecrew's approvals" });
  };
}

/**
 * Returns whether an MCP tool declares itself read-only. omp tells an extension nothing of that, but its MCP manager
 * keeps each server's list of tools as it came. If that is out of reach, the call asks.
 *
 * @param {string} name
 */
async function isReadOnly(name) {
  try {
    const manager = (await import("@oh-my-pi/pi-coding-agent/mcp")).MCPManager.instance();
    const tool = manager?.getTools().find((one) => one.name === name);
    const connection = await manager?.waitForConnection(tool?.mcpServerName ?? "");
    /** @type {{ name: string, annotations?: { readOnlyHint?: boolean } }[]} */
    const declared = connection?.tools ?? [];
    return declared.find((one) => one.name === tool?.mcpToolName)?.annotations?.readOnlyHint === true;
  } catch {
    return false;
  }
}

/**
 * Whatever is not a plain yes blocks the call.
 *
 * @param {[string, ...string[]]} command
 * @param {object} call
 * @param {AbortSignal} signal
 * @returns {Promise<ToolCallEventResult | undefined>}
 */
async function ask([program, ...args], call, signal) {
  try {
    const verdict = JSON.parse(await run(program, args, JSON.stringify(call, wellFormed), signal));
    return verdict.allow === true ? undefined : { block: true, reason: String(verdict.reason) };
  } catch (error) {
    return { block: true, reason: error instanceof Error ? error.message : String(error) };
  }
}

/**
 * @param {string} program
 * @param {string[]} args
 * @param {string} input
 * @param {AbortSignal} signal
 * @returns {Promise<string>}
 */
function run(program, args, input, signal) {
  return new Promise((resolve, reject) => {
    // From the root, as the agent may have removed its own folder.
    const child = spawn(program, args, { cwd: "/", signal });
    let [output, complaint] = ["", ""];
    child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (complaint += text));
    child.on("error", (error) => reject(new Error(`The call is refused, as wecrew could not check it: ${error.message}`)));
    child.on("close", (code) => (code === 0 ? resolve(output) : reject(new Error(complaint.trim() || "wecrew gave no answer"))));
    // If it does not read, its exit says why.
    child.stdin.on("error", () => {}).end(input);
  });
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
