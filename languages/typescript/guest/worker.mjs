// A vitest worker that is used again and again: what is reset after each file, and what spoils it for good.

import { getHeapStatistics } from "node:v8";
import { Globals } from "./globals.mjs";
import { Modules } from "./modules.mjs";
import { Timers } from "./timers.mjs";

const LARGEST_HEAP = 512 << 20;
/** Their answers never change while the driver lives. */
const REMEMBERED_CALLS = new Set(["resolve", "resolveId"]);
const DROPPED_CALLS = new Set(["onUserConsoleLog", "snapshotSaved"]);
const { stringify } = JSON;
const { getActiveResourcesInfo } = process;

export class Worker {
  /** @type {string[]} */
  #unhandled = [];
  #timers = new Timers();
  #handles = 0;

  /** @param {any} runner @param {any} vi @param {any} spies */
  static async adopt(runner, vi, spies) {
    // The driver's temporary folder holds vitest's own files, so the tests get one that the host can empty.
    const names = ["TMPDIR", "TEMP", "TMP"].filter((name) => process.env[name] === process.env.TMPDIR);
    for (const name of names) process.env[name] = process.env.POLYMUT_TEMPORARY;
    const worker = new Worker(runner, vi, spies);
    await worker.#timers.settle();
    return worker;
  }

  /** @param {any} runner @param {any} vi @param {any} spies */
  constructor(runner, vi, spies) {
    this.vi = vi;
    this.spies = spies;
    this.state = runner.workerState;
    this.state.rpc = this.#intercepted(this.state.rpc);
    this.globals = new Globals();
    this.modules = new Modules(runner, this.globals);
    // A snapshot serialiser may have loaded some.
    this.modules.forget();
  }

  /** Readies the worker for a file, and gives what vitest's runner needs to know of it. @param {string} filepath */
  begin(filepath) {
    this.state.filepath = filepath;
    this.#unhandled = [];
    this.#handles = handles();
    return { ...this.state.ctx.files[0], filepath };
  }

  /** Lets what is about to happen happen, and gives the errors that nothing handled. */
  async settle() {
    await this.#timers.settle();
    return process.env.POLYMUT_IGNORE_UNHANDLED ? [] : [...this.#unhandled];
  }

  loadedFiles() {
    return this.modules.loaded();
  }

  /**
   * @param {boolean} isStillRunning
   * @returns {Promise<"nothing" | "worker" | "driver">} What must be replaced before the next file.
   */
  async reset(isStillRunning) {
    let isClean = !isStillRunning;
    try {
      this.vi.useRealTimers();
      isClean = (await this.#timers.clear()) && isClean;
      this.vi.resetConfig();
      this.vi.restoreAllMocks();
      this.vi.unstubAllGlobals();
      this.vi.unstubAllEnvs();
      // Vitest 3 would restore every mock that it ever made, each time.
      this.spies?.mocks?.clear();
      this.modules.forget();
      isClean = this.globals.restore() && isClean;
      isClean &&= await this.#hasNoNewHandles();
    } catch {
      isClean = false;
    }
    if (this.modules.hasGenerated) return "driver";
    return isClean && !this.modules.hasNative && getHeapStatistics().used_heap_size < LARGEST_HEAP
      ? "nothing"
      : "worker";
  }

  /** A server, a child or a request that is left over would act in the next file's run. */
  async #hasNoNewHandles() {
    if (handles() <= this.#handles) return true;
    await this.#timers.pause();
    return handles() <= this.#handles;
  }

  /** A listener on `process` would silence vitest's own, so its reports are caught on their way out. @param {any} rpc */
  #intercepted(rpc) {
    const answers = new Map();
    const report = (/** @type {any} */ error) => void this.#unhandled.push(String(error?.message ?? error));
    return new Proxy(rpc, {
      get: (_, /** @type {string} */ name) => {
        if (name === "onUnhandledError") return report;
        if (DROPPED_CALLS.has(name)) return async () => {};
        if (!REMEMBERED_CALLS.has(name)) return rpc[name];
        return async (/** @type {unknown[]} */ ...question) => {
          const key = stringify(question);
          if (!answers.get(key)) answers.set(key, await rpc[name](...question));
          return answers.get(key);
        };
      },
    });
  }
}

/** Vitest itself may keep one timer, for its next report. */
function handles() {
  const kinds = getActiveResourcesInfo().filter((kind) => kind !== "Immediate" && !kind.endsWith("WriteWrap"));
  return kinds.length - Number(kinds.includes("Timeout"));
}
