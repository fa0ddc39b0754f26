// The JavaScript client against a running daemon: node client.mjs URL TOKEN WORKSPACE

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";

import { HubError, connect } from "../../../clients/js/hub.js";

const [url, token, workspace] = process.argv.slice(2);
const hub = connect({ url, token });
const source = (/** @type {string} */ name) => readFileSync(new URL(`../../../clients/js/${name}`, import.meta.url), "utf8");
const get = (/** @type {string} */ path, headers = {}) =>
  fetch(url + path, { headers: { authorization: `Bearer ${token}`, ...headers } });

// The client and its types keep up with the description.
const { paths, components } = await (await get("/api/openapi.json")).json();
for (const { operationId } of Object.values(paths).flatMap(Object.values)) {
  assert.ok(operationId.replace(/_(.)/, (/** @type {string} */ found) => found[1].toUpperCase()) in hub, operationId);
}
for (const [name, { properties }] of Object.entries(components.schemas).filter(([, schema]) => schema.properties)) {
  const declared = source("types.d.ts").split(`interface ${name} {`)[1].split("}")[0];
  assert.deepEqual(declared.match(/(?<=^ {2})\w+/gm), Object.keys(properties), name);
}
const states = source("types.d.ts").split("type Status = ")[1].split(";")[0].split(" | ");
assert.deepEqual(components.schemas.TaskState.enum.sort(), states.map((state) => JSON.parse(state)).sort());
assert.deepEqual(components.schemas.Reported.properties.status.anyOf[1], { const: "returned" });
assert.equal(await (await get("/api/hub/client.js")).text(), source("hub.js"));

const { sessionId } = await hub.prepareWorker({ workspace });
assert.equal((await hub.listWorkspaces()).workspaces[0].agent, "pull");
assert.equal((await hub.ensureWorkspace({ workspace })).sessionId, sessionId);
const taskId = "a/b?c#d 任务";

/** @param {"completed" | "blocked"} status @param {string} text @param {string[]} [artifacts] */
async function work(status, text, artifacts) {
  const lease = await hub.claim({ sessionId });
  assert.ok(lease.status === "task");
  const { attemptId, leaseToken } = lease;
  await hub.progress({ sessionId, attemptId, leaseToken, text: "half\nway" });
  await hub.report({ sessionId, attemptId, leaseToken, status, text, artifacts });
  return lease.prompt;
}

// The first connection breaks after its first piece.
let connections = 0;
const flaky = connect({
  url,
  token,
  async fetch(address, settings) {
    const response = await fetch(address, settings);
    if (connections++ > 0) return response;
    const reader = response.body?.getReader();
    const first = await reader?.read();
    await reader?.cancel();
    return new Response(first?.value);
  },
});
const after = (await hub.health()).lastEvent;
const followed = (async () => {
  const seen = [];
  for await (const event of flaky.events({ after })) {
    seen.push(event);
    if (event.status === "accepted") return seen;
  }
})();

const worked = work("blocked", "which port?");
await hub.sendTask({ taskId, objective: "serve it", constraints: ["no network"] });
assert.equal((await hub.settled({ taskId })).blockers[0].text, "which port?");
await worked;
await hub.respondTask({ taskId, answer: "port 80" });
assert.match(await work("completed", "served"), /serve it[^]*no network[^]*port 80/);
await hub.continueTask({ taskId, feedback: "log it too" });
assert.match(await work("completed", "logged"), /serve it[^]*no network[^]*log it too/);
const task = await hub.acceptTask({ taskId, evidence: "saw the log" });
assert.deepEqual([task.status, task.attempt, task.report], ["accepted", 3, "logged"]);
assert.deepEqual(task.cost, { usd: null, pricing: "unknown", knownUsd: 0, tokens: 0 });
assert.deepEqual(await followed, task.events);
assert.equal(connections, 2);

const [beforeLast, last] = (task.events ?? []).slice(-2);
const resumed = (await get("/api/hub/events?after=0", { "last-event-id": beforeLast.id })).body?.getReader();
assert.match(new TextDecoder().decode((await resumed?.read())?.value), new RegExp(`^id: ${last.id}\n`));
await resumed?.cancel();

assert.deepEqual(await hub.getTask({ taskId }), task);
assert.equal((await hub.getMessages({ taskId })).messages.length, 6);
assert.deepEqual((await hub.listTasks({ status: "accepted", detail: "full" })).tasks, [task]);
await assert.rejects(hub.cancelTask({ taskId }), (error) => error instanceof HubError && error.code === "conflict");
await assert.rejects(hub.events({ taskId: "none" }).next(), { status: 404 });
await assert.rejects(connect({ url, token: "wrong" }).health(), { status: 401 });

// One call sends and waits, also when a connection breaks on the way.
let waits = 0;
const shaky = connect({
  url,
  token,
  fetch: (address, settings) =>
    String(address).includes("/wait") && waits++ === 0 ? Promise.reject(new TypeError("fetch failed")) : fetch(address, settings),
});
writeFileSync(`${workspace}/sum.txt`, "42");
const summing = work("completed", 'RESULT: {"sum": 42}', ["sum.txt"]);
const ran = await shaky.run({ objective: "add", outputSchema: { required: ["sum"] }, acceptanceCommands: ["test -s sum.txt"] });
await summing;
assert.deepEqual([ran.status, ran.result, ran.checks[0].outcome, waits], ["needs_review", { sum: 42 }, "passed", 2]);
const [{ path }] = (await hub.listArtifacts({ taskId: ran.taskId })).artifacts;
assert.equal(await (await hub.downloadArtifact({ taskId: ran.taskId, path })).text(), "42");
await assert.rejects(hub.downloadArtifact({ taskId, path }), { status: 404 });
