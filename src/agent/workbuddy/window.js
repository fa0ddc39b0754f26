// Runs in WorkBuddy's window, and carries out one order of wecrew's on the app's own transport.
//
// The transport stays open in the window between orders, and outlives the daemon. The reply to a message comes only when
// its turn has ended, and its receipt may come while no daemon listens.

/**
 * @typedef {{ is: "done", value?: unknown } | { is: "refused" | "lost" | "strange", why: string }} Outcome
 * @typedef {object} Transport
 * @property {MessagePort} port
 * @property {boolean} isOpen
 * @property {Map<string, (outcome: Outcome) => void>} waiting  The requests that have no reply yet, by id.
 * @property {Set<string>} receipts  The ids of the wakes that have shown as a user's message.
 * @property {Set<string>} sending  The sessions whose wake has no reply yet.
 * @typedef {{ millis: number } & (
 *   | { do: "request", channel: string, args: unknown[] }
 *   | { do: "wake", session: string, args: unknown[], wake: string }
 *   | { do: "await_receipt", wake: string }
 *   | { do: "is_sending", session: string }
 * )} Order
 */

/** @param {Order} order @returns {Promise<Outcome>} */
export default async function carryOut(order) {
  const [key, shared] = [Symbol.for("wecrew.transport.1"), /** @type {Record<symbol, Transport>} */ (globalThis)];
  const deadline = Date.now() + order.millis;

  /** Looks until something holds. Timers are slow in a hidden window, so each frame is a reason to look too. */
  const until = (/** @type {Transport} */ { port }, /** @type {() => boolean} */ holds, end = deadline) =>
    new Promise((resolve) => {
      const finish = () => {
        clearTimeout(timer);
        port.removeEventListener("message", look);
        resolve(holds());
      };
      const look = () => holds() && finish();
      const timer = setTimeout(finish, end - Date.now());
      port.addEventListener("message", look);
      look();
    });

  /** @param {Transport} transport @param {any} frame */
  function hear(transport, frame) {
    if (frame?.kind === "open" || frame?.kind === "close") transport.isOpen = frame.kind === "open";
    if (frame?.kind === "close") for (const end of transport.waiting.values()) end({ is: "lost", why: "it closed" });
    if (frame?.kind !== "message") return;
    const message = frame.json ?? JSON.parse(frame.text);
    if (message.type === "error") {
      transport.waiting.get(message.id)?.({ is: "refused", why: JSON.stringify(message.error?.message ?? message) });
    } else if (message.type !== "event") {
      transport.waiting.get(message.id)?.({ is: "done", value: message.result });
    } else if (message.result?.update?.sessionUpdate === "user_message_chunk") {
      // A wake's id is in its metadata and in its text, and a replay may keep only one of them.
      for (const [wake] of JSON.stringify(message.result).matchAll(/wecrew-wake-\w+/g)) transport.receipts.add(wake);
    }
  }

  async function connect() {
    const { port1: port, port2 } = new MessageChannel();
    /** @type {Transport} */
    const fresh = { port, isOpen: false, waiting: new Map(), receipts: new Set(), sending: new Set() };
    port.onmessage = ({ data }) => hear(fresh, data);
    const opening = { type: "workbuddy:open-local-daemon-transport-port", target: { transportType: "local" } };
    window.postMessage(opening, "*", [port2]);
    await until(fresh, () => fresh.isOpen, Date.now() + 5000);
    return fresh;
  }

  const transport = shared[key]?.isOpen ? shared[key] : (shared[key] = await connect());
  if (!transport.isOpen) return { is: "strange", why: "the window opens no transport" };

  /** Sends a request. What it returns gets the outcome when that comes. */
  function request(/** @type {string} */ channel, /** @type {unknown[]} */ args, onEnd = () => {}) {
    /** @type {{ outcome?: Outcome }} */
    const sent = {};
    const id = `wecrew-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;
    transport.waiting.set(id, (outcome) => {
      transport.waiting.delete(id);
      sent.outcome = outcome;
      onEnd();
    });
    transport.port.postMessage({ kind: "message", json: { id, type: "request", channel, args } });
    return sent;
  }

  if (order.do === "is_sending") return { is: "done", value: transport.sending.has(order.session) };
  if (order.do === "request") {
    const sent = request(order.channel, order.args);
    await until(transport, () => sent.outcome !== undefined);
    return sent.outcome ?? { is: "lost", why: "no reply" };
  }
  /** @type {{ outcome?: Outcome }} */
  let sent = {};
  if (order.do === "wake") {
    transport.sending.add(order.session);
    sent = request("session:sendMessage", order.args, () => void transport.sending.delete(order.session));
  }
  const isReceived = () => transport.receipts.has(order.wake);
  await until(transport, () => isReceived() || sent.outcome?.is === "refused");
  return !isReceived() && sent.outcome?.is === "refused" ? sent.outcome : { is: "done", value: isReceived() };
}
