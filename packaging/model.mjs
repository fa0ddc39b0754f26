// A model that always gives one answer, for `packaging/try`. It writes omp's settings for itself into the folder given.

import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

const server = createServer((request, response) => {
  const chunk = { choices: [{ index: 0, delta: { content: "This is the scripted answer." }, finish_reason: "stop" }] };
  request.resume().on("end", () => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
});

server.listen(0, "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  /** JSON is YAML too. @param {string} name @param {unknown} settings */
  const write = (name, settings) => writeFileSync(join(process.argv[2], name), JSON.stringify(settings));
  const scripted = { baseUrl: `http://127.0.0.1:${port}/v1`, api: "openai-completions", apiKey: "dummy", models: [{ id: "one" }] };
  write("models.yml", { providers: { scripted } });
  write("config.yml", {
    modelRoles: { default: "scripted/one" },
    startup: { checkUpdate: false },
    marketplace: { autoUpdate: "off" },
    disabledProviders: ["ollama", "llama.cpp", "lm-studio"],
  });
});
