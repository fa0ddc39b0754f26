// A stand-in for the WorkBuddy app, which the tests compile into a program with bun.
//
// Its window is a real Chromium, whose debugging port it offers under the number that it is told. It keeps its sessions
// in a database, and runs a real omp for each message. A test steers it through files in ~/.workbuddy: it waits at a step
// while `hold-STEP` exists, misbehaves while a quirk's file exists, and writes what happens into `log`.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { connect, createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";

const file = (/** @type {string} */ name) => join(homedir(), ".workbuddy", name);
const has = (/** @type {string} */ name) => existsSync(file(name));
const log = (/** @type {string} */ line) => appendFileSync(file("log"), `${line}\n`);
/** @type {{ chromium: string, env: Record<string, string> }} */
const { chromium, env } = JSON.parse(readFileSync(file("settings.json"), "utf8"));

/** @param {string} name */
async function step(name) {
  if (has(`hold-${name}`)) log(`held at ${name}`);
  while (has(`hold-${name}`)) await sleep(20);
}

const database = new DatabaseSync(file("workbuddy.db"), { timeout: 5000 });
/** The sessions that are at work. @type {Set<string>} */
const active = new Set();
/** @type {Set<import("node:http").ServerResponse>} */
const listeners = new Set();

/** @param {string} id */
function session(id) {
  const row = database.prepare("SELECT id, cwd, status FROM sessions WHERE id = ? AND deleted_at IS NULL").get(id);
  if (!row) throw new Error("Session not found");
  return { id, cwd: String(row.cwd), status: String(row.status) };
}

/** @param {string} sessionId @param {unknown} content @param {unknown} [_meta] */
function showMessage(sessionId, content, _meta) {
  const result = { sessionId, update: { sessionUpdate: "user_message_chunk", content }, _meta };
  const event = JSON.stringify({ type: "event", channel: `session:event:${sessionId}`, result });
  for (const listener of listeners) listener.write(`data: ${event}\n\n`);
}

/** @param {string} id @param {string} status */
const setStatus = (id, status) => database.prepare("UPDATE sessions SET status = ? WHERE id = ?").run(status, id);

/** @type {Record<string, (...args: any[]) => unknown>} */
const channels = {
  "workspace:initialize": ({ cwd }) => ({ success: existsSync(cwd) }),
  async "session:create"({ cwd, sessionId, isPlayground }) {
    log(`create ${sessionId}`);
    await step("create");
    const sql = "INSERT INTO sessions (id, cwd, is_playground, status) VALUES (?, ?, ?, 'pending')";
    database.prepare(sql).run(sessionId, cwd, Number(isPlayground));
    return { sessionId, cwd };
  },
  "session:rename": (id, title) => void database.prepare("UPDATE sessions SET title = ? WHERE id = ?").run(title, id),
  "daemon:getActiveSessions": () => [...active].map((id) => ({ sessionId: id, cwd: session(id).cwd })),
  "session:get": (id) =>
    has("strange")
      ? { conversation: session(id) }
      : { ...session(id), isProcessing: active.has(id), pendingPermissions: has("asks") ? [{ tool: "Bash" }] : [] },
  "session:load"(id) {
    log(`load ${id}`);
    const history = database.prepare("SELECT text FROM messages WHERE session = ?").all(id);
    for (const { text } of history) showMessage(id, { type: "text", text });
  },
  async "session:sendMessage"(id, blocks, meta) {
    if (has("loses")) return rmSync(file("loses"));
    log(`wake ${id}`);
    active.add(id);
    setStatus(id, "working");
    database.prepare("INSERT INTO messages VALUES (?, ?)").run(id, blocks[0].text);
    await step("receipt");
    if (!has("mute")) showMessage(id, { type: "text", text: "" }, meta);
    await step("run");
    const options = { cwd: session(id).cwd, env, stdio: /** @type {const} */ ("ignore") };
    if (!has("lazy")) await once(spawn("omp", ["-p", blocks[0].text], options), "exit");
    setStatus(id, "completed");
    active.delete(id);
    log(`idle ${id}`);
  },
};

/** The page passes each request on to this server, and gets its events from it. */
const daemon = createHttpServer(async (request, response) => {
  response.setHeader("access-control-allow-origin", "*");
  if (request.method === "GET") {
    response.writeHead(200, { "content-type": "text/event-stream" }).write(": open\n\n");
    return void listeners.add(response);
  }
  const { id, channel, args } = /** @type {{ id: string, channel: string, args: unknown[] }} */ (await json(request));
  try {
    response.end(JSON.stringify({ id, type: "response", result: await channels[channel](...args) }));
  } catch (error) {
    response.end(JSON.stringify({ id, type: "error", error: { message: String(error) } }));
  }
});

/** Opens the window, and returns the port on which Chromium itself listens. @param {number} daemonPort */
async function openWindow(daemonPort) {
  const page = (/** @type {string} */ name) => pathToFileURL(join(process.execPath, "../../Resources/app.asar", name));
  const profile = file(`profile-${process.pid}`);
  const flags = `--headless --disable-gpu --no-proxy-server --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --remote-debugging-port=0`.split(/\s+/);
  if (process.getuid?.() === 0) flags.push("--no-sandbox");
  const address = `${page("index.html")}#${daemonPort}`;
  const options = { env: { ...env, PATH: "/usr/bin:/bin" }, stdio: /** @type {const} */ ("ignore") };
  const browser = spawn(chromium, [...flags, `--user-data-dir=${profile}`, address], options);
  process.on("exit", () => browser.kill());
  const portFile = join(profile, "DevToolsActivePort");
  while (listeners.size === 0 || !existsSync(portFile)) await sleep(20);
  const port = Number.parseInt(readFileSync(portFile, "utf8"));
  await fetch(`http://127.0.0.1:${port}/json/new?${page("splash.html")}`, { method: "PUT" });
  return port;
}

async function main() {
  const wanted = Number(process.env.WORKBUDDY_REMOTE_DEBUGGING_PORT);
  // The tests' `osascript` sends this signal.
  process.on("SIGHUP", async () => {
    await step("quit");
    log("quit");
    process.exit();
  });
  log(`start ${process.pid} ${wanted ? "with" : "without"} port, with ${Object.keys(process.env).join(" ")}`);
  await once(daemon.listen(0, "127.0.0.1"), "listening");
  if (!wanted) return;
  const own = await openWindow(/** @type {import("node:net").AddressInfo} */ (daemon.address()).port);
  await step("port");
  createServer((outer) => {
    const inner = connect(own, "127.0.0.1");
    outer.on("error", () => inner.destroy()).pipe(inner);
    inner.on("error", () => outer.destroy()).pipe(outer);
  }).listen(wanted, "127.0.0.1");
}

main();
