// Starts omp on the model that one of its roles stands for. Unlike --model, a role without a model changes nothing.
// wecrew appends the default export when it writes the file out.

/** @import { ExtensionFactory } from "@oh-my-pi/pi-coding-agent" */

/**
 * @param {string} role As in `@smol`.
 * @returns {ExtensionFactory}
 */
export function extension(role) {
  return (omp) => {
    omp.on("session_start", async (_event, { hasUI, models, model: current }) => {
      // Subagents have no interface, and models of their own.
      const model = hasUI ? models.resolve(role) : undefined;
      if (model && (model.provider !== current?.provider || model.id !== current.id)) {
        await omp.setModel(model);
      }
    });
  };
}
