// The test runner that vitest loads into a worker. In place of the one file that it is started for,
// it runs whichever files polymut asks for, each with the project's modules reloaded.

import Module from "node:module";
import callLog from "../../../guest/call_log.cjs";
import { Channel } from "../../../guest/channel.mjs";
import markers from "../../../guest/markers.cjs";
import switches from "../../../guest/switches.cjs";
import { Tracer } from "../../../guest/tracer.cjs";
import { importDependency, importVitest, majorVersion } from "./vitest.mjs";
import { ReusableWorker } from "./worker.mjs";

/**
 * @typedef {object} Request See `NodeRequest` in `fast/protocol.rs`.
 * @property {string} path
 * @property {number[]} mutants
 * @property {{ loading: number, tests: number } | null} limits In seconds.
 * @property {"process" | "modules" | null} keeps What the next file inherits.
 * @property {string[]} ignored The ids of tests whose failure does not count.
 * @property {string[] | null} only The ids of the tests to run.
 * @property {string | null} last The id of a test after which to stop.
 * @property {boolean} runsAll Whether to go on after a failure.
 * @property {boolean} trace
 * @property {import("../../../guest/call_log.cjs").CallRequest | null} calls
 */

const { TestRunner, vi } = await importVitest(".");
const { startTests } = await importVitest("./internal/browser", "./browser");
const spies = majorVersion < 4 ? await importDependency("@vitest/spy") : null;
const DefaultRunner = TestRunner ?? (await importVitest("./runners")).VitestTestRunner;

/** Raises the time limits of tests and hooks, since tracing slows code down. @param {any} config */
function withMoreTime(config) {
  const isLimit = (/** @type {string | symbol} */ key) => key === "testTimeout" || key === "hookTimeout";
  return new Proxy(config, { get: (_, key) => (isLimit(key) ? Math.min(config[key] * 20, 2 ** 31 - 1) : config[key]) });
}

/** Runs one file once. Vitest still handles hooks, mocks and snapshots, but gets no results. */
class FileRunner extends DefaultRunner {
  /** @type {any[]} */
  failed = [];
  hasPassedLastTest = false;

  /** @param {any} mainRunner @param {ReusableWorker} worker @param {Request} request @param {Tracer | null} tracer */
  constructor(mainRunner, worker, request, tracer) {
    super(tracer ? withMoreTime(mainRunner.config) : mainRunner.config);
    Object.assign(this, { moduleRunner: mainRunner.moduleRunner, __vitest_executor: mainRunner.__vitest_executor });
    this.__setTraces?.(mainRunner._otel);
    // In vitest 5 this is a field, which would hide the method below.
    Reflect.deleteProperty(this, "onCleanupWorkerContext");
    this.request = request;
    this.tracer = tracer;
    this.worker = worker;
  }

  /** The file has been loaded, and the time for its tests begins. @param {any[]} files */
  onBeforeRunFiles(files) {
    const { limits, only } = this.request;
    if (limits) switches.limitTime(limits.tests);
    for (const task of only ? files.flatMap(tasksIn) : []) {
      if (task.type === "test" && !only?.includes(task.id)) task.mode = "skip";
    }
  }

  /** @param {any} test */
  async onBeforeRunTask(test) {
    await super.onBeforeRunTask(test);
    this.#setCurrentTest(runsAlone(test) ? test.id : null);
  }

  /** @param {any} test */
  onAfterRunTask(test) {
    super.onAfterRunTask(test);
    this.#setCurrentTest(null);
    if (test.result?.state === "fail" && !this.request.ignored.includes(test.id)) this.failed.push(test);
    this.hasPassedLastTest ||= test.id === this.request.last && this.failed.length === 0;
    const runsAll = this.tracer || this.request.runsAll;
    if (!runsAll && (this.hasPassedLastTest || this.failed.length > 0)) this.cancelRun = true;
  }

  /** @param {string | null} id */
  #setCurrentTest(id) {
    callLog.enterTest(id);
    if (!this.tracer) return;
    this.worker.children.reportTo(this.tracer);
    this.tracer.currentTest = id;
    markers.markTest(id ?? "");
  }

  /** Worker-scoped fixtures are cleaned up when the worker is reset. @param {() => unknown} cleanup */
  onCleanupWorkerContext(cleanup) {
    this.worker.cleanups.push(cleanup);
  }

  getWorkerContext() {
    return this.worker.fixtures;
  }

  getImportDurations() {
    return {};
  }

  /** @param {unknown} _test @param {unknown} annotation */
  async onTestAnnotate(_test, annotation) {
    return annotation;
  }

  /** @param {unknown} _test @param {unknown} artifact */
  async onTestArtifactRecord(_test, artifact) {
    return artifact;
  }
}

/** Returns whether a test runs, and with no other at the same time. @param {any} test */
function runsAlone(test) {
  for (let task = test; task; task = task.suite) if (task.concurrent) return false;
  return test.mode === "run";
}

/** Returns the titles of a task's suites and its own. @param {any} task @returns {string[]} */
function titlesOf(task) {
  return [...(task.suite && task.suite !== task.file ? titlesOf(task.suite) : []), task.name];
}

/** Returns the id and name of each test that ran. @param {any[]} tasks */
function finishedTests(tasks) {
  const tests = tasks.filter((task) => task.type === "test" && ["pass", "fail"].includes(task.result?.state));
  return tests.map((test) => ({ id: test.id, name: titlesOf(test).join(" > ") }));
}

/** Returns a task and all tasks inside it. @param {any} task @returns {any[]} */
function tasksIn(task) {
  return [task, ...(task.tasks ?? []).flatMap(tasksIn)];
}

/** @param {any} task @returns {string[]} */
function errorsOf(task) {
  return (task.result?.errors ?? []).map((/** @type {any} */ error) => String(error?.message ?? error));
}

/**
 * Runs one file, prepares the worker for the next, and returns the `NodeResponse` of `fast/protocol.rs`.
 * @param {any} mainRunner @param {ReusableWorker} worker @param {Request} request
 */
async function runFile(mainRunner, worker, request) {
  const tracer = request.trace ? new Tracer() : null;
  const runner = new FileRunner(mainRunner, worker, request, tracer);
  if (!tracer) markers.stopMarking();
  markers.markTest("");
  switches.begin(request.mutants);
  callLog.beginRun(request.calls);
  switches.state.observer = tracer;
  if (request.limits) switches.limitTime(request.limits.loading + request.limits.tests);

  const [file] = await startTests([worker.begin(request.path)], runner);
  await worker.flush();
  if (tracer) worker.children.endTrace(tracer);
  const [unhandled, ticks, { isOverTime }] = [worker.takeUnhandledErrors(), switches.ticks(), switches.state];
  const tasks = tasksIn(file);
  const suiteErrors = runner.hasPassedLastTest ? [] : tasks.filter((task) => task.type !== "test").flatMap(errorsOf);
  // A test that vitest rejects, such as `it.only` in CI, fails without being run.
  const rejected = tasks.filter(
    (task) => task.type === "test" && task.result?.state === "fail" && !task.result.startTime,
  );
  const failed = [...runner.failed, ...rejected];
  const errors = [...failed.flatMap(errorsOf), ...suiteErrors, ...unhandled];
  const hasTimedOut = tasks.flatMap(errorsOf).some((message) => /^\w+ timed out in \d+ms/.test(message));
  const hasOverflowed = errors.some((message) => message.includes("Maximum call stack size exceeded"));
  const hasFailed = isOverTime || failed.length + errors.length > 0;
  // A window is the work of a package too.
  const usesPackages = worker.modules.hasUsedPackage || "document" in globalThis;
  const kept = tracer || request.runsAll || !hasFailed ? request.keeps : null;
  if (kept) worker.keep(kept);
  const mustReplace = kept ? null : await worker.reset(hasTimedOut);
  switches.state.observer = null;
  return {
    failed: failed.map((test) => test.id),
    hasSuiteError: suiteErrors.length > 0,
    hasUnhandledError: unhandled.length > 0,
    hasLateError: worker.takeUnhandledErrors().length > 0,
    message: errors.at(0)?.slice(0, 2000) ?? "",
    hasTimedOut,
    isOverTime,
    mayBeDueToSwitches: worker.modules.hasNativeImport && (isOverTime || hasTimedOut || hasOverflowed),
    ticks,
    wasMutantHit: switches.state.wasMutantHit || worker.children.hasStarted,
    entered: worker.children.hasStarted ? null : switches.state.entered,
    effects: Object.keys(switches.state.effects).map(Number),
    logs: [...worker.logs],
    mustReplace,
    trace: tracer && { ...tracer.summary(finishedTests(tasks), ticks), loaded: worker.loadedFiles(), usesPackages },
  };
}

export default class extends DefaultRunner {
  async onBeforeCollect() {
    const channel = new Channel();
    const worker = await ReusableWorker.create(this, vi, spies);
    // Vitest kills its workers, and Node writes that cache only at a normal exit.
    /** @type {any} */ (Module).flushCompileCache?.();
    channel.send("ready");
    for await (const request of channel.messages()) channel.send(await runFile(this, worker, request));
    // Any loop that is still running must not keep the worker from ending.
    switches.limitTime(0);
  }

  /** The file that the worker was started for is not run. */
  importFile() {}
}
