// Finds the reporters that a project has written itself. They can fail a run, by setting `process.exitCode`.
// Those that it names from vitest or from a package only publish results, which is not wanted for mutants.

import { resolve } from "node:path";

/** Returns the project's settings without those of the command line. @param {any} vitest */
async function configuredSettings(vitest) {
  if (!(Number.parseInt(vitest.version, 10) >= 5)) return (vitest.vite ?? vitest.server).config.test;
  // Vitest 5 keeps only the settings in which the command line has replaced the reporters.
  const { configFile: config, mode, root } = vitest.vite.config;
  if (!config) return undefined;
  const { resolveConfig } = await vitest.import("vitest/node");
  return (await resolveConfig({ config, mode, root, watch: false })).test;
}

/** Returns each such reporter as an object, or as a path with options. @param {any} vitest @returns {Promise<any[]>} */
export async function ownReporters(vitest) {
  const configured = [(await configuredSettings(vitest))?.reporters ?? []].flat();
  const entries = [...new Set(configured)].map((entry) => (typeof entry === "string" ? [entry] : entry));
  return entries.filter((entry) => !Array.isArray(entry) || /^(\.|\/|[A-Za-z]:)/.test(entry[0]));
}

/** Adds those reporters to a run whose command line has replaced them. @param {any} vitest */
export async function addOwnReporters(vitest) {
  for (const entry of await ownReporters(vitest)) {
    const file = Array.isArray(entry) && resolve(vitest.config.root, entry[0]);
    const module = file && (await (vitest.import ? vitest.import(file) : vitest.runner.executeId(file)));
    const reporter = module ? new module.default(entry[1] ?? {}) : entry;
    vitest.reporters.push(reporter);
    await reporter.onInit?.(vitest);
  }
}
