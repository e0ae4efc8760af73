// Serves the host's requests in a tool's own process, and detects when that process cannot be reused.

import { getHeapStatistics } from "node:v8";
import { Channel } from "./channel.mjs";
import { ChildProcesses } from "./children.cjs";
import markers from "./markers.cjs";
import switches from "./switches.cjs";
import { TestRun } from "./test_run.cjs";
import { watchTextReads } from "./text_reads.cjs";
import { TimerTracker } from "./timers.mjs";

/** A process whose heap has grown by this many bytes is replaced. */
const LARGEST_HEAP = 512 << 20;
const { getActiveResourcesInfo } = process;

/** Returns whether the process is small enough to go on. @param {number} [atStart] The heap's size without tests. */
export function hasRoomInHeap(atStart = 0) {
  return getHeapStatistics().used_heap_size - atStart < LARGEST_HEAP;
}

/**
 * @typedef {object} Tool
 * @property {(run: TestRun) => Promise<void>} runTests
 * @property {() => boolean} restore Undoes what the tests did, and returns whether all of it could be undone.
 * @property {boolean} isolatesFiles Whether a test that has timed out cannot affect a later run, nor be due to an earlier one.
 * @property {boolean} waitsForHandles Whether the tool's own process ends only when nothing is left to wait for.
 */

/** The process that this code runs in. It must be constructed before any snapshot of the globals is taken. */
export class WarmProcess {
  #timers = new TimerTracker();
  #children = new ChildProcesses();
  #hasLateError = false;
  /** The heap's size after the first run, which has loaded the compilers. @type {number | undefined} */
  #heapAtStart;
  #onError = () => {
    this.#hasLateError = true;
  };

  constructor() {
    if (markers.environment.POLYMUT_BASELINE) watchTextReads();
    this.catchErrors(true);
  }

  /** Sets whether uncaught errors are caught here, and not left to the tool. @param {boolean} catches */
  catchErrors(catches) {
    process.off("uncaughtException", this.#onError);
    if (catches) process.on("uncaughtException", this.#onError);
  }

  /** Sends a `NodeListing`, and answers requests until the host has no more. @param {object} listing @param {Tool} tool */
  async serve(listing, tool) {
    const channel = new Channel();
    channel.send(listing);
    for await (const request of channel.messages()) channel.send(await this.#answer(request, tool));
    switches.begin([]);
  }

  /** @param {import("./test_run.cjs").Request} request @param {Tool} tool */
  async #answer(request, tool) {
    const handles = countHandles();
    const run = new TestRun(request, this.#children);
    this.#hasLateError = false;
    await tool.runTests(run).catch((error) => run.addSuiteError(error));
    let hasLateError = Boolean(process.exitCode);
    process.exitCode = undefined;
    let isClean = tool.restore();
    await this.#timers.flush();
    if (tool.waitsForHandles) await this.#timers.fireEarly(true);
    if (countHandles() > handles) await this.#timers.pause();
    const leavesHandles = tool.waitsForHandles && countHandles() > handles;
    if (leavesHandles) await this.#timers.fireEarly(false);
    isClean = (await this.#timers.clear()) && isClean;
    hasLateError ||= this.#hasLateError || Boolean(process.exitCode);

    const response = run.end();
    this.#heapAtStart ??= getHeapStatistics().used_heap_size;
    response.hasTimedOut &&= !tool.isolatesFiles;
    // A test that has timed out may still be running.
    isClean &&= !response.hasTimedOut && countHandles() <= handles && hasRoomInHeap(this.#heapAtStart);
    return { ...response, hasLateError, leavesHandles, mustReplace: isClean ? null : "driver" };
  }
}

/** Counts the timers, servers, child processes and requests that keep the process alive. */
function countHandles() {
  const kinds = getActiveResourcesInfo();
  return kinds.filter((kind) => kind !== "Immediate" && kind !== "PipeWrap" && !kind.endsWith("WriteWrap")).length;
}
