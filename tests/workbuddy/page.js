// The stand-in's window. It takes message ports as WorkBuddy's does, and passes their frames to and from its daemon.

const daemon = `http://127.0.0.1:${location.hash.slice(1)}/`;
/** @type {MessagePort[]} */
const ports = [];

addEventListener("message", ({ data, ports: [port] }) => {
  if (data?.type !== "workbuddy:open-local-daemon-transport-port" || data.target?.transportType !== "local") return;
  ports.push(port);
  port.onmessage = async ({ data: frame }) => {
    if (frame.kind !== "message" || frame.json.type !== "request") return;
    const response = await fetch(daemon, { method: "POST", body: JSON.stringify(frame.json) });
    port.postMessage({ kind: "message", json: await response.json() });
  };
  port.postMessage({ kind: "open" });
});

// Replies go as objects and events as text, since the app sends both forms.
new EventSource(daemon).onmessage = ({ data }) => ports.forEach((port) => port.postMessage({ kind: "message", text: data }));
