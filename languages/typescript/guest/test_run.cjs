// Keeps the record of one run of tests, from a `NodeRequest` of `runners/fast/protocol.rs` to its `NodeResponse`.
"use strict";

const { fileURLToPath } = require("node:url");
const callLog = require("./call_log.cjs");
const { isProjectFile } = require("./callers.cjs");
const markers = require("./markers.cjs");
const switches = require("./switches.cjs");
const { Tracer } = require("./tracer.cjs");

/** How Jest, mocha and `node:test` say that a test or a hook has exceeded their own time limit. */
const TIMED_OUT = /Exceeded timeout of \d|Timeout of \d+ms exceeded|timed out after \d+ms/;
/** The multiple of a test's own time limit that it gets in a traced run, since tracing slows code down. */
const TRACED_TIME_FACTOR = 20;

/**
 * @typedef {object} Request
 * @property {string} path
 * @property {string} project
 * @property {number[]} mutants
 * @property {{ loading: number, tests: number } | null} limits In seconds.
 * @property {string[]} ignored The ids of tests whose failure does not count.
 * @property {string[] | null} only The ids of the tests to run.
 * @property {boolean} isReversed
 * @property {string | null} last The id of a test after which to stop.
 * @property {boolean} runsAll Whether to go on after a failure.
 * @property {boolean} trace
 * @property {import("./call_log.cjs").CallRequest | null} calls
 */

/** @typedef {{ id: string, name: string, file?: string, seconds?: number }} Test */

/** One run. Its construction turns the request's mutants on. */
class TestRun {
  /** @type {Map<string, Test>} */
  #tests = new Map();
  /** The ids of the tests that failed, without the ignored ones. @type {Set<string>} */
  #failed = new Set();
  /** @type {string[]} */
  #messages = [];
  #hasSuiteError = false;
  #hasPassedLastTest = false;
  /** Whether the remaining tests need not run. */
  isStopped = false;
  /** The repository's files that have been loaded. @type {Set<string>} */
  loaded = new Set();

  /** @param {Request} request @param {import("./children.cjs").ChildProcesses} children */
  constructor(request, children) {
    this.children = children;
    children.begin();
    this.request = request;
    this.tracer = request.trace ? new Tracer() : null;
    if (!this.tracer) markers.stopMarking();
    markers.markTest("");
    switches.begin(request.mutants);
    callLog.beginRun(request.calls);
    switches.state.observer = this.tracer;
    if (request.limits) switches.limitTime(request.limits.loading + request.limits.tests);
  }

  /** Returns the time limit that a test or a hook gets in place of its own. @param {number} milliseconds */
  timeLimit(milliseconds) {
    return this.tracer ? Math.min(milliseconds * TRACED_TIME_FACTOR, 2 ** 31 - 1) : milliseconds;
  }

  /** Attributes what runs from now on to a test, or with `null` to all. @param {string | null} id */
  enterTest(id) {
    callLog.enterTest(id);
    this.enterSuite(id);
    if (this.tracer && id !== null) markers.markTest(id);
  }

  /** Attributes what runs from now on to the tests whose ids begin with this one. @param {string | null} id */
  enterSuite(id) {
    if (!this.tracer) return;
    this.children.reportTo(this.tracer);
    this.tracer.currentTest = id;
    markers.markTest("");
  }

  /** Decides whether a test's final result ends the run. @param {string} id @param {boolean} hasFailed */
  stopIfDecided(id, hasFailed) {
    if (this.isStopped || this.tracer || this.request.runsAll) return;
    const counts = hasFailed && !this.request.ignored.includes(id);
    this.#hasPassedLastTest = !counts && id === this.request.last;
    this.isStopped = counts || this.#hasPassedLastTest;
  }

  /** Records a test that has run. @param {Test} test @param {unknown[]} errors */
  addTest(test, errors) {
    this.#tests.set(test.id, test);
    if (errors.length === 0 || this.request.ignored.includes(test.id)) return;
    this.#failed.add(test.id);
    this.#messages.push(...errors.map(messageOf));
  }

  /** Records a failure outside the tests. One after the last test may be due to those that were left out. @param {unknown} error */
  addSuiteError(error) {
    if (this.#hasPassedLastTest) return;
    this.#hasSuiteError = true;
    this.#messages.push(messageOf(error));
  }

  /** Adds to `loaded` what Node itself has compiled in this thread. */
  addLoadedScripts() {
    if (!this.tracer) return;
    const session = new (require("node:inspector").Session)();
    session.connect();
    session.on("Debugger.scriptParsed", ({ params: { url } }) => {
      if (isProjectFile(url)) this.loaded.add(url.startsWith("file:") ? fileURLToPath(url) : url);
    });
    session.post("Debugger.enable");
    session.disconnect();
  }

  /** Ends the run, and returns the response for the host. */
  end() {
    if (this.tracer) this.children.endTrace(this.tracer);
    const [ticks, { hasRunOtherSwitch, isOverTime, wasMutantHit }] = [switches.ticks(), switches.state];
    const hasTimedOut = this.#messages.some((message) => TIMED_OUT.test(message));
    const hasOverflowed = this.#messages.some((message) => message.includes("Maximum call stack size exceeded"));
    switches.state.observer = null;
    const trace = this.tracer?.summary([...this.#tests.values()], ticks);
    // Packages are loaded anew, or a whole run has the last word.
    for (const site of trace?.sites ?? []) site.precedesExternalEffect = false;
    return {
      failed: [...this.#failed],
      hasSuiteError: this.#hasSuiteError,
      message: this.#messages[0]?.slice(0, 2000) ?? "",
      hasTimedOut,
      isOverTime,
      mayBeDueToSwitches: hasRunOtherSwitch && (isOverTime || hasTimedOut || hasOverflowed),
      ticks,
      wasMutantHit: wasMutantHit || this.children.hasStarted,
      entered: this.children.hasStarted ? null : switches.state.entered,
      trace: trace && { ...trace, loaded: [...this.loaded] },
    };
  }
}

/** Returns the message of whatever was thrown, as text that the host can read. @param {any} error */
function messageOf(error) {
  try {
    return Buffer.from(String(error?.message ?? error)).toString();
  } catch {
    return "";
  }
}

/** Gives the tests a temporary folder that the host empties. The tool keeps the one that it has started with. */
function useTemporaryFolderOfTests() {
  const { environment } = markers;
  const names = ["TMPDIR", "TEMP", "TMP"].filter((name) => environment[name] === environment.TMPDIR);
  for (const name of names) environment[name] = environment.POLYMUT_TEST_TMPDIR;
}

module.exports = { TestRun, useTemporaryFolderOfTests };
