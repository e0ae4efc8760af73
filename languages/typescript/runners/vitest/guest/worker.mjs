// Resets a vitest worker after each test file, and detects when it cannot be reused.

import { ChildProcesses } from "../../../guest/children.cjs";
import { GlobalState } from "../../../guest/globals.mjs";
import { useTemporaryFolderOfTests } from "../../../guest/test_run.cjs";
import { watchTextReads } from "../../../guest/text_reads.cjs";
import { TimerTracker } from "../../../guest/timers.mjs";
import { hasRoomInHeap } from "../../../guest/warm_process.mjs";
import { ModuleReloader } from "./modules.mjs";
import { majorVersion } from "./vitest.mjs";

/** The calls to the main process whose answers never change while it lives. */
const CACHED_CALLS = new Set(["resolve", "resolveId"]);
/** How many different messages of one run are kept, and how much of each. */
const [MOST_LOGS, LONGEST_LOG] = [1000, 300];
const { POLYMUT_BASELINE, POLYMUT_IGNORE_UNHANDLED, POLYMUT_KEEP_LOGS } = process.env;
const { stringify } = JSON;
const { getActiveResourcesInfo } = process;

/** The state of the worker that this code runs in. */
export class ReusableWorker {
  /** @type {string[]} */
  #unhandled = [];
  #timers = new TimerTracker();
  #handlesAtStart = 0;
  children = new ChildProcesses();
  /** What the run has logged, without its numbers. It is kept only if the configuration looks at logs. */
  logs = new Set();
  /** Whether the next file inherits the state of the last one. */
  isShared = false;
  /** The worker-scoped fixtures. */
  fixtures = Object.create(null);
  /** The functions that clean those up. @type {(() => unknown)[]} */
  cleanups = [];

  /** Takes over the current worker. @param {any} runner @param {any} vi @param {any} spies */
  static async create(runner, vi, spies) {
    useTemporaryFolderOfTests();
    if (POLYMUT_BASELINE) watchTextReads();
    const worker = new ReusableWorker(runner, vi, spies);
    await worker.#timers.flush();
    return worker;
  }

  /** @param {any} runner @param {any} vi @param {any} spies */
  constructor(runner, vi, spies) {
    this.vi = vi;
    this.spies = spies;
    this.state = runner.workerState;
    this.state.rpc = this.#intercepted(this.state.rpc);
    this.globals = new GlobalState();
    this.modules = new ModuleReloader(runner, this.globals);
    // A snapshot serialiser may have loaded modules already.
    this.modules.unloadAll();
  }

  /** Prepares the worker for a file, and returns the file's specification for vitest's runner. @param {string} filepath */
  begin(filepath) {
    this.state.filepath = filepath;
    this.logs.clear();
    this.children.begin();
    if (!this.isShared) [this.#unhandled, this.#handlesAtStart] = [[], countHandles()];
    return majorVersion < 3 ? filepath : { ...this.state.ctx.files[0], filepath };
  }

  /** Waits for the timers that are about to fire. */
  flush() {
    return this.#timers.flush();
  }

  /** Returns the unhandled errors since the last call. */
  takeUnhandledErrors() {
    return this.#unhandled.splice(0).filter(() => !POLYMUT_IGNORE_UNHANDLED);
  }

  /** Does only what vitest does between two files that share a process. @param {"process" | "modules"} shared */
  keep(shared) {
    this.isShared = true;
    this.vi.resetConfig();
    this.vi.restoreAllMocks();
    if (shared === "process") this.modules.unloadEvaluated();
  }

  loadedFiles() {
    return this.modules.loadedFiles();
  }

  /**
   * Undoes what the files since the last reset did.
   * @param {boolean} isStillRunning Whether a test has timed out, and so may still be running.
   * @returns {Promise<"worker" | "driver" | null>} The process that must be replaced before the next file.
   */
  async reset(isStillRunning) {
    // Only the end of the driver's process group ends a child that is in an endless loop.
    if (isStillRunning && this.children.hasLiveProcess()) return "driver";
    let isClean = !isStillRunning;
    for (const cleanup of this.cleanups.splice(0)) {
      await (async () => cleanup())().catch((error) => this.#unhandled.push(String(error)));
    }
    [this.isShared, this.fixtures] = [false, Object.create(null)];
    try {
      this.vi.useRealTimers();
      isClean = (await this.#timers.clear()) && isClean;
      this.vi.resetConfig();
      this.vi.restoreAllMocks();
      this.vi.unstubAllGlobals();
      this.vi.unstubAllEnvs();
      // Before version 4, vitest would restore every mock that it ever made, each time.
      this.spies?.mocks?.clear();
      this.modules.unloadAll();
      isClean = this.globals.restore() && isClean;
      isClean &&= await this.#hasNoNewHandles();
    } catch {
      isClean = false;
    }
    if (this.modules.hasGeneratedModule) return "driver";
    return isClean && !this.modules.hasNativeImport && hasRoomInHeap() ? null : "worker";
  }

  /** Checks that no server, child process or request is left over, since it would affect the next run. */
  async #hasNoNewHandles() {
    if (countHandles() <= this.#handlesAtStart) return true;
    await this.#timers.pause();
    return countHandles() <= this.#handlesAtStart;
  }

  /**
   * Wraps the calls to the main process. Unhandled errors are caught here, since a listener on `process` would
   * turn off vitest's own.
   * @param {any} rpc
   */
  #intercepted(rpc) {
    const answers = new Map();
    const report = (/** @type {any} */ error) => void this.#unhandled.push(String(error?.message ?? error));
    const keepLog = async (/** @type {{ content: string }} */ { content }) => {
      if (!POLYMUT_KEEP_LOGS || this.logs.size >= MOST_LOGS) return;
      this.logs.add(content.slice(0, LONGEST_LOG).replace(/\d+/g, ""));
    };
    return new Proxy(rpc, {
      get: (_, /** @type {string} */ name) => {
        if (name === "onUnhandledError") return report;
        if (name === "onUserConsoleLog") return keepLog;
        if (name === "snapshotSaved") return async () => {};
        if (!CACHED_CALLS.has(name)) return rpc[name];
        return async (/** @type {unknown[]} */ ...parameters) => {
          const key = stringify(parameters);
          if (!answers.get(key)) answers.set(key, await rpc[name](...parameters));
          return answers.get(key);
        };
      },
    });
  }
}

/** Counts the resources that keep the process alive. Vitest itself may hold one timer, for its next report. */
function countHandles() {
  const kinds = getActiveResourcesInfo().filter((kind) => kind !== "Immediate" && !kind.endsWith("WriteWrap"));
  return kinds.length - Number(kinds.includes("Timeout"));
}
