// A client for wecrew's task hub. It needs only `fetch`. The types are in types.d.ts.

/** @import * as Types from "./types.js" */

const RETRY_MS = 1000;
/** How long the daemon may stay away while a task is waited for. It is long enough for a restart. */
const PATIENCE_MS = 60_000;

const pause = () => new Promise((resume) => setTimeout(resume, RETRY_MS));

/** @implements {Types.HubError} */
export class HubError extends Error {
  /** @param {number} status @param {string} code @param {string} message */
  constructor(status, code, message) {
    super(message);
    this.name = "HubError";
    this.status = status;
    this.code = code;
  }
}

/** @type {typeof Types.connect} */
export function connect({ url = "http://127.0.0.1:18492", token, fetch = globalThis.fetch }) {
  if (!token) throw new TypeError("connect needs a token, which `wecrew web --token` prints");
  /** @param {string} method @param {string} path @param {object} given @param {AbortSignal} [signal] */
  async function request(method, path, given, signal) {
    const address = new URL(`/api/hub${path}`, url);
    const headers = { authorization: `Bearer ${token.trim()}`, "content-type": "application/json" };
    for (const [name, value] of method === "GET" ? Object.entries(given) : []) {
      if (value !== undefined && value !== null) address.searchParams.set(name, String(value));
    }
    const body = method === "GET" ? undefined : JSON.stringify(given);
    const response = await fetch(address, { method, headers, body, signal });
    if (response.ok) return response;
    const { error } = await response.json().catch(() => ({}));
    throw new HubError(response.status, error?.code ?? "unknown", error?.message ?? response.statusText);
  }

  /**
   * @param {"GET" | "POST"} method
   * @param {string} path
   * @param {(response: Response) => unknown} read
   * @returns {(given?: object, options?: Types.Options) => Promise<any>}
   */
  function operation(method, path, read = (response) => response.json()) {
    return async (given = {}, { signal } = {}) => {
      const { taskId, ...rest } = /** @type {{ taskId?: string }} */ (given);
      const isInPath = path.includes("{taskId}");
      if (isInPath && (!taskId || /^\.\.?$/.test(taskId))) throw new TypeError("this needs a taskId");
      const filled = isInPath ? path.replace("{taskId}", encodeURIComponent(taskId ?? "")) : path;
      return read(await request(method, filled, isInPath ? rest : given, signal));
    };
  }

  /** @type {Types.Hub} */
  const hub = {
    health: operation("GET", "/health"),
    ensureWorkspace: operation("POST", "/workspaces"),
    listWorkspaces: operation("GET", "/workspaces"),
    prepareWorker: operation("POST", "/workers"),
    sendTask: operation("POST", "/tasks"),
    wait: operation("GET", "/tasks/{taskId}/wait"),
    getTask: operation("GET", "/tasks/{taskId}"),
    getMessages: operation("GET", "/tasks/{taskId}/messages"),
    listArtifacts: operation("GET", "/tasks/{taskId}/artifacts"),
    downloadArtifact: operation("GET", "/tasks/{taskId}/artifact", (response) => response),
    listTasks: operation("GET", "/tasks"),
    continueTask: operation("POST", "/tasks/{taskId}/continue"),
    acceptTask: operation("POST", "/tasks/{taskId}/accept"),
    cancelTask: operation("POST", "/tasks/{taskId}/cancel"),
    respondTask: operation("POST", "/tasks/{taskId}/respond"),
    claim: operation("POST", "/worker/claim"),
    progress: operation("POST", "/worker/progress"),
    report: operation("POST", "/worker/report"),

    async run(order, options) {
      const { taskId } = await hub.sendTask(order, options);
      return hub.settled({ taskId, detail: order.detail }, options);
    },

    async settled(given, options) {
      for (let lostAt = Infinity; ; ) {
        try {
          const task = await hub.wait(given, options);
          const isActive = task.status === "queued" || task.status === "working";
          if (!isActive || task.blockers.some(({ kind }) => kind === "question")) return task;
          lostAt = Infinity;
        } catch (error) {
          lostAt = Math.min(lostAt, Date.now());
          const isLasting = !given.taskId || (error instanceof HubError && error.status < 500);
          if (isLasting || options?.signal?.aborted || Date.now() - lostAt > PATIENCE_MS) throw error;
          await pause();
        }
      }
    },

    async *events({ after, taskId } = {}, { signal } = {}) {
      after ??= (await hub.health({}, { signal })).lastEvent;
      while (!signal?.aborted) {
        try {
          for await (const event of eventsIn(await request("GET", "/events", { after, taskId }, signal))) {
            after = event.id;
            yield event;
          }
        } catch (error) {
          if (error instanceof HubError && error.status < 500) throw error;
        }
        if (!signal?.aborted) await pause();
      }
    },
  };
  return hub;
}

/**
 * The hub writes each event as one line of data.
 * @param {Response} response
 * @returns {AsyncGenerator<Types.Event>}
 */
async function* eventsIn({ body }) {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  try {
    let unfinished = "";
    for (let read; reader && !(read = await reader.read()).done; ) {
      const lines = (unfinished + read.value).split("\n");
      unfinished = lines.pop() ?? "";
      for (const line of lines) {
        if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
      }
    }
  } finally {
    await reader?.cancel().catch(() => {});
  }
}
