// Runs whichever test files the host asks for, in Jest's main process and through its own runner.
// The global set-up has run by then, and Jest runs the teardown once the host has no more requests.

import { AsyncLocalStorage } from "node:async_hooks";
import { createRequire } from "node:module";
import { isProjectFile } from "../../../guest/callers.cjs";
import { coreModules, GlobalState } from "../../../guest/globals.mjs";
import { useTemporaryFolderOfTests } from "../../../guest/test_run.cjs";
import { WarmProcess } from "../../../guest/warm_process.mjs";
import { CircusListener } from "./circus.mjs";
import { importers, loaded } from "./modules.cjs";
import Reporter from "./reporter.cjs";

/**
 * @typedef {object} Call Jest's call of its runner.
 * @property {any} Runner
 * @property {any} globalConfig
 * @property {unknown} context
 * @property {any[]} tests Each is one file in one project.
 * @property {any[]} others The arguments after the tests, of which the last are the options.
 */

const require = createRequire(import.meta.url);
/** The settings of a project that name files which set tests up. */
const SUPPORT_SETTINGS = "setupFiles setupFilesAfterEnv globalSetup globalTeardown testEnvironment snapshotSerializers";

/** The listener of the file that is running. @type {CircusListener | null} */
let listener = null;

/** @param {Call} call */
export async function serve(call) {
  const { globalConfig, tests } = call;
  const configs = [...new Set(tests.map((test) => test.context.config))];
  const unsupported = whyUnsupported(tests, configs);
  if (!unsupported) new Set(configs.map((config) => config.testRunner)).forEach(listenToFramework);
  useTemporaryFolderOfTests();
  const warm = new WarmProcess();
  // Each file has globals and packages of its own, but Node's modules are shared.
  const shared = new GlobalState(coreModules());
  const storages = trackStorages();
  const files = withProjectNames(tests);
  const all = [globalConfig, ...configs];
  const judges = [
    globalConfig.testResultsProcessor ?? "",
    ...globalConfig.reporters.map((/** @type {any} */ it) => it[0]),
  ];
  const listing = {
    files: files.map(({ path, project }) => ({ path, project })),
    supportFiles: all.flatMap((config) => SUPPORT_SETTINGS.split(" ").flatMap((setting) => config[setting] ?? [])),
    hasGlobalSetup: all.some((config) => config.globalSetup || config.globalTeardown),
    needsWholeRun: all.some((config) => config.globalTeardown) || judges.some(isProjectFile),
    unsupported,
  };
  await warm.serve(listing, {
    runTests: async (run) => {
      const { path, project } = run.request;
      const file = files.find((it) => it.path.replaceAll("\\", "/") === path && it.project === project);
      await runFile(call, file?.test, run);
    },
    restore: () => {
      for (const storage of storages) storage.disable();
      storages.clear();
      return shared.restore();
    },
    isolatesFiles: true,
    waitsForHandles: !globalConfig.forceExit,
  });
  // Jest would otherwise wait for what the global set-up has left running, after its teardown.
  setTimeout(() => process.exit(), 5000).unref();
}

/** @param {any[]} tests @param {any[]} configs */
function whyUnsupported(tests, configs) {
  if (tests.length !== Reporter.fileCount) return "some of its tests use a custom Jest runner";
  const isCircus = (/** @type {any} */ config) => /[\\/]jest-circus[\\/]/.test(config.testRunner);
  return configs.every(isCircus) && process.env.JEST_JASMINE !== "1" ? null : "its tests do not run in jest-circus";
}

/** Names each file's project. Projects that share a file and have no names get numbers. @param {any[]} tests */
function withProjectNames(tests) {
  const nameOf = (/** @type {any} */ test) => test.context.config.displayName?.name ?? "";
  const describe = (/** @type {any} */ test) => JSON.stringify({ ...test.context.config, id: "" });
  return tests.map((test) => {
    const same = tests.filter((other) => other.path === test.path && nameOf(other) === nameOf(test));
    const number = same.length > 1 ? same.map(describe).sort().indexOf(describe(test)) + 1 : "";
    return { test, path: /** @type {string} */ (test.path), project: `${nameOf(test)}${number}` };
  });
}

/**
 * Returns a set that gets each `AsyncLocalStorage` which is used from now on. Jest makes one for each file, and until
 * it is disabled it keeps that file's context in memory and slows down every promise.
 */
function trackStorages() {
  /** @type {Set<AsyncLocalStorage<unknown>>} */
  const storages = new Set();
  const prototype = /** @type {any} */ (AsyncLocalStorage.prototype);
  for (const method of ["enterWith", "run"]) {
    prototype[method] = new Proxy(prototype[method], {
      apply: (original, storage, parameters) => {
        storages.add(storage);
        return Reflect.apply(original, storage, parameters);
      },
    });
  }
  return storages;
}

/** Makes jest-circus send each file's events to `listener`, as well as to its environment. @param {string} path */
function listenToFramework(path) {
  const exported = require(path);
  const framework = exported.default ?? exported;
  /** @type {any} */ (require.cache[path]).exports = (/** @type {any[]} */ ...parameters) => {
    listener?.attach(parameters[2]);
    return framework(...parameters);
  };
}

/** @param {Call} call @param {any} test @param {import("../../../guest/test_run.cjs").TestRun} run */
async function runFile({ Runner, globalConfig, context, others }, test, run) {
  const runner = new Runner({ ...globalConfig, verbose: false, noStackTrace: !run.tracer }, context);
  const events = new CircusListener(run, Reporter.nameOfFile(test));
  runner.on("test-file-success", (/** @type {any[]} */ [, result]) => events.onResult(result));
  runner.on("test-file-failure", (/** @type {any[]} */ [, error]) => run.addSuiteError(error));
  listener = events;
  try {
    await runner.runTests([test], ...others.slice(0, -1), { ...others.at(-1), serial: true });
  } finally {
    listener = null;
    importers.clear();
    run.loaded = loaded;
  }
}
