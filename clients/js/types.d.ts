// Times are Unix milliseconds. /api/openapi.json describes each field.

/** `token` is what `wecrew web --token` prints. */
export function connect(settings: { token: string; url?: string; fetch?: typeof fetch }): Hub;

/** A refusal. Its message gives the cause and the remedy. */
export class HubError extends Error {
  status: number;
  code: string;
}

export interface Hub {
  health: Loose<{}, Health>;
  ensureWorkspace: Call<{ workspace: string; sessionId?: SessionRef; agent?: string }, Workspace>;
  listWorkspaces: Loose<{}, Workspaces>;
  prepareWorker: Loose<{ workspace?: string; sessionId?: SessionRef }, Worker>;
  sendTask: Call<Order, Task>;
  wait: Call<Named & { waitSeconds?: number }, Task>;
  getTask: Call<Named, Task>;
  getMessages: Call<Named, Messages>;
  listArtifacts: Call<{ taskId: string; after?: string }, ArtifactList>;
  /** `path` is as listed, or from the workspace. Read or stream the response's body. */
  downloadArtifact: Call<{ taskId: string; path: string }, Response>;
  listTasks: Loose<{ workspace?: string; status?: Status; before?: string; limit?: number; detail?: Detail }, TaskList>;
  continueTask: Call<Named & { feedback: string }, Task>;
  acceptTask: Call<Named & { evidence?: string }, Task>;
  cancelTask: Call<Named, Task>;
  respondTask: Call<Named & { answer: string; questionId?: number }, Task>;
  claim: Call<{ sessionId: SessionRef; waitSeconds?: number }, (Lease & { status: "task" }) | { status: "retry" }>;
  progress: Call<Leased, Noted>;
  report: Call<Leased & { status: "completed" | "blocked" | "failed" | "cancelled"; artifacts?: string[] }, Reported>;
  /** Sends a task, and waits as `settled` does. Look at its `status` and `checks`: a failed task is no exception. */
  run: Call<Order, Task>;
  /** Waits until the task needs you or has ended, for as long as it takes and across a restart of the daemon. */
  settled: Call<Named, Task>;
  /** From after that event, or else from now. It reconnects and misses nothing, until you leave the loop or abort. */
  events(which?: { after?: number; taskId?: string }, options?: Options): AsyncGenerator<Event>;
}

export type Options = { signal?: AbortSignal };
type Call<Given, Result> = (given: Given, options?: Options) => Promise<Result>;
type Loose<Given, Result> = (given?: Given, options?: Options) => Promise<Result>;
type Named = { taskId: string; detail?: Detail };
type Leased = { sessionId: SessionRef; attemptId: number; leaseToken: string; text: string };

/** An id or a name. */
export type SessionRef = number | string;
export type Detail = "brief" | "full";
export type Status = "queued" | "working" | "needs_review" | "accepted" | "blocked" | "failed" | "cancelled";

export interface Order {
  objective: string;
  taskId?: string;
  workspace?: string;
  sessionId?: SessionRef;
  constraints?: string[];
  timeoutSeconds?: number;
  worktree?: boolean;
  output?: "text" | "json";
  outputSchema?: object;
  acceptanceCommands?: string[];
  detail?: Detail;
}

export interface Task {
  taskId: string;
  status: Status;
  number: number;
  workspace: string;
  /** The top folder of its worktree, until that is merged. */
  worktree: string | null;
  sessionId: number;
  session: string;
  objective: string;
  attempt: number;
  blockers: Blocker[];
  report: string;
  truncated: boolean;
  /** The output that was asked for, or else null. */
  result: any;
  checks: Check[];
  artifacts: Artifact[];
  unlistedArtifacts: number;
  cost: Cost;
  evidence: string | null;
  createdAt: number;
  updatedAt: number;
  deadline: number | null;
  constraints?: string[];
  events?: Event[];
}

export interface Blocker {
  kind: "question" | "approval" | "deadline" | "crash" | "unreachable" | "failure" | "cancelled";
  text: string;
  questionId: number | null;
  options: string[];
}

export interface Artifact {
  path: string;
  kind: "added" | "edited" | "deleted" | "outbox" | "reported";
}

export interface ArtifactList {
  artifacts: Artifact[];
  more: boolean;
}

export interface Check {
  command: string;
  outcome: "running" | "passed" | "failed" | "timed_out" | "not_run" | "cut_off";
  exitCode: number | null;
  output: string;
}

export interface Cost {
  usd: number | null;
  pricing: "reported" | "estimated" | "unknown";
  knownUsd: number;
  tokens: number;
}

export interface Event {
  id: number;
  taskId: string;
  at: number;
  status: Status;
  note: string;
}

export interface TaskList {
  tasks: Task[];
  more: boolean;
}

export interface Messages {
  taskId: string;
  messages: Message[];
}

export interface Message {
  at: number;
  role: "caller" | "worker" | "helper" | "daemon";
  text: string;
  truncated: boolean;
}

export interface Health {
  ok: boolean;
  version: string;
  workspaces: number;
  openTasks: number;
  lastEvent: number;
  workbuddy: WorkBuddy;
}

export interface WorkBuddy {
  enabled: boolean;
  version: string | null;
  running: boolean;
  missing: string[];
  sessions: WorkBuddySession[];
  unlistedSessions: number;
}

export interface WorkBuddySession {
  id: string;
  workspace: string;
  status: string;
  session: string | null;
}

export interface Workspaces {
  workspaces: Workspace[];
}

export interface Workspace {
  workspace: string;
  sessionId: number | null;
  session: string | null;
  agent: string | null;
  nativeSessionId: string | null;
}

export interface Worker {
  workspace: string;
  sessionId: number;
  session: string;
  prompt: string;
}

export interface Lease {
  taskId: string | null;
  attemptId: number;
  sessionId: number;
  leaseToken: string;
  prompt: string;
  workspace: string;
  deadline: number;
}

export interface Noted {
  ok: boolean;
  cancellationRequested: boolean;
}

export interface Reported {
  ok: boolean;
  /** `returned` is for work that came from a chat or another session. */
  status: Status | "returned";
}
