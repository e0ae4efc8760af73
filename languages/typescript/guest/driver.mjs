// Vitest's main process: loads the project's configuration, lists the test files, and starts workers when told to.
// Its arguments are those of `vitest run`.

import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { Channel } from "./channel.mjs";
import { importVitest } from "./vitest.mjs";

const RUNNER = fileURLToPath(new URL("runner.mjs", import.meta.url));
/** More than the host ever keeps, so that the pool makes none wait. */
const WORKERS = 16;
const DOCBLOCK = /@(?:vitest|jest)-environment(?:-options)?\s.*|@module-tag\s.*/g;

process.env.TEST = process.env.VITEST = "true";
process.env.NODE_ENV ??= "test";

const { createVitest, parseCLI } = await importVitest("./node");
const { filter, options } = parseCLI(["vitest", "run", ...process.argv.slice(2)]);
const { exclude, ...flags } = options;
const vitest = await createVitest("test", {
  ...flags,
  cliExclude: exclude && [exclude].flat(),
  watch: false,
  reporters: [{}],
  coverage: { enabled: false },
  typecheck: { enabled: false },
  bail: 0,
  cache: false,
});
await (vitest.standalone ?? vitest.init).call(vitest);
const specifications = await vitest.globTestSpecifications(filter);
const configs = [...new Set([vitest.config, ...vitest.projects.map((/** @type {any} */ project) => project.config)])];
const globalSetup = configs.flatMap((config) => config.globalSetup ?? []);

const channel = new Channel();
channel.send({
  files: specifications.map((/** @type {any} */ each) => ({
    path: each.moduleId,
    project: each.project.name,
    kind: kindOfWorker(each),
  })),
  support: [
    ...globalSetup,
    ...configs.flatMap((config) => [config.setupFiles, config.snapshotSerializers, config.runner ?? []].flat()),
  ],
  hasGlobalSetup: globalSetup.length > 0,
  refusal: specifications.map(refusal).find(Boolean) ?? null,
});

configs.forEach(takeOver);
for (const project of vitest.projects) project.vite.config.server.fs.allow.push(dirname(RUNNER));
if (vitest.config.dangerouslyIgnoreUnhandledErrors) process.env.POLYMUT_IGNORE_UNHANDLED = "true";

for await (const { path, project } of channel.messages()) {
  void runWorker(
    specifications.find((/** @type {any} */ each) => each.moduleId === path && each.project.name === project),
  );
}
await vitest.close();
process.exit();

/** Why a worker that stays alive cannot run this file. @param {any} specification */
function refusal({ pool, project: { config } }) {
  if (config.browser?.enabled) return "its tests run in a browser";
  if (pool !== "forks" && pool !== "threads") return `its tests run in vitest's ${pool} pool`;
  if (config.runner) return "its tests have a runner of their own";
  if (config.experimental?.viteModuleRunner === false) return "its tests run without Vite's module runner";
  if (vitest.config.onUnhandledError) return "its configuration filters unhandled errors";
  return null;
}

/** Files with the same answer can share a worker. @param {any} specification */
function kindOfWorker({ moduleId, pool, project }) {
  const { environmentMatchGlobs, testTransformMode } = project.config;
  const goesByPath = environmentMatchGlobs?.length || testTransformMode?.web || testTransformMode?.ssr;
  const docblock = readFileSync(moduleId, "utf8").match(DOCBLOCK) ?? [];
  return [project.name, pool, goesByPath ? moduleId : "", ...docblock.map((line) => line.trim())].join("\n");
}

/** Each request must get a new worker at once, and that worker our runner. @param {any} config */
function takeOver(config) {
  Object.assign(config, {
    runner: RUNNER,
    isolate: true,
    fileParallelism: true,
    maxWorkers: WORKERS,
    shard: undefined,
  });
  if (!config.poolOptions) return;
  const { forks, threads } = config.poolOptions;
  config.poolOptions.forks = { ...forks, isolate: true, singleFork: false, minForks: 0, maxForks: WORKERS };
  config.poolOptions.threads = { ...threads, isolate: true, singleThread: false, minThreads: 0, maxThreads: WORKERS };
}

/** @param {unknown} specification */
async function runWorker(specification) {
  // Vitest would wait for the last run to end, and a run lasts as long as its worker.
  vitest.runningPromise = undefined;
  const errors = await vitest.runTestSpecifications([specification]).then(
    (/** @type {any} */ result) => result.unhandledErrors,
    (/** @type {unknown} */ error) => [error],
  );
  // On a connection of its own, since the host may be waiting for the worker's.
  const notice = new Channel();
  notice.send({ ended: errors.flatMap(messagesOf).join("\n") });
  notice.close();
}

/** @param {any} error @returns {string[]} */
function messagesOf(error) {
  return error ? [String(error.message ?? error), ...[error.cause, ...(error.errors ?? [])].flatMap(messagesOf)] : [];
}
