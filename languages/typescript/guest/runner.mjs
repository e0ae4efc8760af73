// The test runner that vitest loads into a worker. In place of the one file that it is started for,
// it runs whichever files the host asks for, each on a fresh module graph.

import { Channel } from "./channel.mjs";
import switches from "./switches.cjs";
import { Tracer } from "./tracer.mjs";
import { importVitest } from "./vitest.mjs";
import { Worker } from "./worker.mjs";

/**
 * @typedef {object} Request
 * @property {string} path
 * @property {number | null} mutant
 * @property {number | null} tickLimit
 * @property {string[]} ignored The ids of tests whose failure means nothing.
 * @property {string | null} last The id of a test after which to stop.
 * @property {boolean} runsAll After a failure.
 * @property {boolean} trace
 */

const { board } = switches;
const { TestRunner, vi } = await importVitest(".");
const { startTests, SpyModule } = await importVitest("./internal/browser");
const StockRunner = TestRunner ?? (await importVitest("./runners")).VitestTestRunner;

/** Tracing slows code down, which must not time a test out. @param {any} config */
function withMoreTime(config) {
  const isLimit = (/** @type {string | symbol} */ key) => key === "testTimeout" || key === "hookTimeout";
  return new Proxy(config, { get: (_, key) => (isLimit(key) ? Math.min(config[key] * 20, 2 ** 31 - 1) : config[key]) });
}

/** Runs one file once. Hooks, mocks and snapshots stay vitest's own work, but nothing is reported to vitest. */
class FileRunner extends StockRunner {
  /** @type {any[]} */
  failed = [];
  /** @type {(() => unknown)[]} */
  cleanups = [];
  fixtures = Object.create(null);
  hasPassedTheLast = false;

  /** @param {any} host @param {Request} request @param {Tracer | null} tracer */
  constructor(host, request, tracer) {
    super(tracer ? withMoreTime(host.config) : host.config);
    Object.assign(this, { moduleRunner: host.moduleRunner, __vitest_executor: host.__vitest_executor });
    this.__setTraces?.(host._otel);
    this.request = request;
    this.tracer = tracer;
  }

  /** @param {any} test */
  async onBeforeRunTask(test) {
    await super.onBeforeRunTask(test);
    this.tracer?.enter(test);
  }

  /** @param {any} test */
  onAfterRunTask(test) {
    super.onAfterRunTask(test);
    this.tracer?.leave();
    if (test.result?.state === "fail" && !this.request.ignored.includes(test.id)) this.failed.push(test);
    this.hasPassedTheLast ||= test.id === this.request.last && this.failed.length === 0;
    const runsAll = this.tracer || this.request.runsAll;
    if (!runsAll && (this.hasPassedTheLast || this.failed.length > 0)) this.cancelRun = true;
  }

  /** Fixtures that last as long as a worker end with the file. @param {() => unknown} cleanup */
  onCleanupWorkerContext(cleanup) {
    this.cleanups.push(cleanup);
  }

  getWorkerContext() {
    return this.fixtures;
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

/** @param {any} task @returns {any[]} */
function tasksIn(task) {
  return [task, ...(task.tasks ?? []).flatMap(tasksIn)];
}

/** @param {any} task @returns {string[]} */
function errorsOf(task) {
  return (task.result?.errors ?? []).map((/** @type {any} */ error) => String(error?.message ?? error));
}

/** @param {any} host @param {Worker} worker @param {Request} request */
async function runFile(host, worker, request) {
  const tracer = request.trace ? new Tracer() : null;
  const runner = new FileRunner(host, request, tracer);
  const tickLimit = request.tickLimit ?? Infinity;
  Object.assign(board, { mutant: request.mutant ?? -1, wasHit: false, ticks: 0, tickLimit, observer: tracer });

  const [file] = await startTests([worker.begin(request.path)], runner);
  for (const cleanup of runner.cleanups) await Promise.allSettled([cleanup()]);
  const unhandled = await worker.settle();
  const { ticks, wasHit } = board;
  const tasks = tasksIn(file);
  const suiteErrors = runner.hasPassedTheLast ? [] : tasks.filter((task) => task.type !== "test").flatMap(errorsOf);
  // A test that is refused, as `it.only` is in CI, fails without being run.
  const refused = tasks.filter(
    (task) => task.type === "test" && task.result?.state === "fail" && !task.result.startTime,
  );
  const failed = [...runner.failed, ...refused];
  // A test that has timed out is still running.
  const hasTimedOut = tasks.flatMap(errorsOf).some((message) => /^\w+ timed out in \d+ms/.test(message));
  const spoiled = await worker.reset(hasTimedOut);
  board.observer = null;
  return {
    failed: failed.map((test) => test.id),
    isBroken: suiteErrors.length > 0,
    hasUnhandled: unhandled.length > 0,
    message: [...failed.flatMap(errorsOf), ...suiteErrors, ...unhandled].at(0)?.slice(0, 2000) ?? "",
    hasTimedOut,
    isEndless: ticks > tickLimit,
    wasHit,
    spoiled,
    trace: tracer && { ...tracer.summary(tasks, ticks), loaded: worker.loadedFiles() },
  };
}

export default class extends StockRunner {
  async onBeforeCollect() {
    const channel = new Channel();
    const worker = await Worker.adopt(this, vi, SpyModule);
    channel.send("ready");
    for await (const request of channel.messages()) channel.send(await runFile(this, worker, request));
    // Whatever still runs must not keep the worker from ending.
    board.tickLimit = 0;
  }

  /** The file that the worker was started for is not run. */
  importFile() {}
}
