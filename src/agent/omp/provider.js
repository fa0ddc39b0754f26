// Gives omp a provider of wecrew's settings, or another key for one of its own. The key itself stays in a variable.
// wecrew appends the default export when it writes the file out.

/** @import { ExtensionFactory, ProviderConfig } from "@oh-my-pi/pi-coding-agent" */

/**
 * @param {{ name: string, config: ProviderConfig }} provider
 * @returns {ExtensionFactory}
 */
export function extension({ name, config }) {
  return (omp) => omp.registerProvider(name, config);
}
