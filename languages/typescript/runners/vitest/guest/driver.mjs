// Vitest's main process: loads the project's configuration, lists the test files, and starts workers on request.
// Its arguments are those of `vitest run`.

import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { Channel } from "../../../guest/channel.mjs";
import { sharedState } from "./isolation.mjs";
import { ownReporters } from "./reporters.mjs";
import { listFiles, runFile } from "./specifications.mjs";
import { importVitest } from "./vitest.mjs";

const RUNNER = fileURLToPath(new URL("runner.mjs", import.meta.url));
/** The size of vitest's pool. The host keeps fewer workers alive, so none waits for a free slot. */
const POOL_SIZE = 16;
/** The comments with which a test file chooses its environment and tags. */
const DOCBLOCK = /@(?:vitest|jest)-environment(?:-options)?\s.*|@module-tag\s.*/g;
const SILENT_REPORTER = {};

process.env.TEST = process.env.VITEST = "true";
process.env.NODE_ENV ??= "test";

const { createVitest, parseCLI } = await importVitest("./node");
const { filter, options } = parseCLI(["vitest", "run", ...process.argv.slice(2)]);
const { exclude, reporter, ...flags } = options;
const vitest = await createVitest("test", {
  ...flags,
  cliExclude: exclude && [exclude].flat(),
  watch: false,
  reporters: [SILENT_REPORTER],
  coverage: { enabled: false },
  typecheck: { enabled: false },
  bail: 0,
  cache: false,
});
await (vitest.standalone ?? vitest.init).call(vitest);
const files = await listFiles(vitest, filter);
const configs = [...new Set([vitest.config, ...vitest.projects.map((/** @type {any} */ project) => project.config)])];
const globalSetup = configs.flatMap((config) => config.globalSetup ?? []);

const channel = new Channel();
channel.send({
  files: files.map((each) => ({
    path: each.path,
    project: each.projectName,
    workerKey: workerKey(each),
    shares: sharedState(vitest, each.project, each.pool),
  })),
  supportFiles: [
    ...globalSetup,
    ...configs.flatMap((config) => [config.setupFiles, config.snapshotSerializers, config.runner ?? []].flat()),
  ],
  hasGlobalSetup: globalSetup.length > 0,
  keepsPackages: true,
  needsWholeRun:
    globalSetup.length > 0 ||
    reporter !== undefined ||
    (await ownReporters(vitest)).some((entry) => entry !== SILENT_REPORTER),
  unsupported: files.map(whyUnsupported).find(Boolean) ?? null,
});

configs.forEach(overrideConfig);
for (const project of vitest.projects) (project.vite ?? project.server).config.server.fs.allow.push(dirname(RUNNER));
if (vitest.config.dangerouslyIgnoreUnhandledErrors) process.env.POLYMUT_IGNORE_UNHANDLED = "true";
if (configs.some((config) => config.onConsoleLog)) process.env.POLYMUT_KEEP_LOGS = "true";

for await (const { path, project } of channel.messages()) {
  void runWorker(files.find((each) => each.path === path && each.projectName === project));
}
await vitest.close();
process.exit();

/** Returns why a long-lived worker cannot run this file, or null. @param {any} file */
function whyUnsupported({ pool, project: { config } }) {
  if (config.browser?.enabled) return "its tests run in a browser";
  if (pool !== "forks" && pool !== "threads") return `its tests run in vitest's ${pool} pool`;
  if (config.runner) return "its tests use a custom vitest runner";
  if (config.experimental?.viteModuleRunner === false) return "its tests run without Vite's module runner";
  if (vitest.config.onUnhandledError) return "its configuration filters unhandled errors";
  return null;
}

/** Returns a key that is equal for the files that can share a worker. @param {any} file */
function workerKey({ path, pool, project, projectName }) {
  const { environmentMatchGlobs, testTransformMode } = project.config;
  const dependsOnPath = environmentMatchGlobs?.length || testTransformMode?.web || testTransformMode?.ssr;
  const docblock = readFileSync(path, "utf8").match(DOCBLOCK) ?? [];
  const isDefault = (/** @type {string} */ line) => line.split(/\s+/)[1] === project.config.environment;
  const settings = docblock.filter((line) => !isDefault(line)).map((line) => line.trim());
  return [projectName, pool, dependsOnPath ? path : "", ...settings].join("\n");
}

/** Makes vitest start a new worker at once for each request, with `runner.mjs` as its runner. @param {any} config */
function overrideConfig(config) {
  Object.assign(config, {
    runner: RUNNER,
    isolate: true,
    fileParallelism: true,
    maxWorkers: POOL_SIZE,
    shard: undefined,
    // Its files would be lost when the sandbox is reset.
    fsModuleCache: false,
  });
  if (!config.poolOptions) return;
  const { forks, threads } = config.poolOptions;
  config.poolOptions.forks = { ...forks, isolate: true, singleFork: false, minForks: 0, maxForks: POOL_SIZE };
  config.poolOptions.threads = { ...threads, isolate: true, singleThread: false, minThreads: 0, maxThreads: POOL_SIZE };
}

/** Starts a worker, and tells the host when it has ended. @param {any} file */
async function runWorker(file) {
  const errors = await runFile(vitest, file).catch((error) => [error]);
  // This needs a new connection, since the host may be waiting for the worker to open one.
  const notice = new Channel();
  notice.send({ ended: errors.flatMap(messagesOf).join("\n") });
  notice.close();
}

/** @param {any} error @returns {string[]} */
function messagesOf(error) {
  return error ? [String(error.message ?? error), ...[error.cause, ...(error.errors ?? [])].flatMap(messagesOf)] : [];
}
