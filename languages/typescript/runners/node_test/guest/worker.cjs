// Follows one test file of `node:test` in the process that runs it. Node preloads this file.
// It reads a request from the file that `POLYMUT_EXCHANGE` names, and writes the response there when the process ends.
"use strict";

const { createHook } = require("node:async_hooks");
const { readFileSync, writeFileSync } = require("node:fs");
const { isMainThread } = require("node:worker_threads");
const { ChildProcesses } = require("../../../guest/children.cjs");
const { environment } = require("../../../guest/markers.cjs");
const { TestRun } = require("../../../guest/test_run.cjs");
const { watchTextReads } = require("../../../guest/text_reads.cjs");

/** The milliseconds for which a file that has failed may go on, for the hooks that clean up. */
const CLEAN_UP_TIME = 1000;
// Tests may replace these functions, so the originals are kept.
const { parse, stringify } = JSON;
const { setTimeout } = globalThis;
const { exit } = process;

/** Passes what happens to the tests of a file to its `TestRun`. */
class TestListener {
  #run;
  /** The id of each test and suite that has begun. @type {Map<any, string>} */
  #ids = new Map();
  /** The tests and suites that have begun and not ended. */
  #running = new Set();
  /** The tests that were left out because the run had been decided. */
  #leftOut = new Set();
  hasFailedTest = false;

  /** @param {TestRun} run */
  constructor(run) {
    this.#run = run;
  }

  /** Wraps the methods of the class of all tests, suites and hooks, which Node does not export. @param {any} prototype */
  attach(prototype) {
    const { run, postRun } = prototype;
    const listener = this;
    prototype.run = function (/** @type {unknown[]} */ ...parameters) {
      if (this.parent && this.constructor.name === "Test") listener.#begin(this);
      return run.apply(this, parameters);
    };
    prototype.postRun = function (/** @type {unknown[]} */ ...parameters) {
      const result = postRun.apply(this, parameters);
      if (this.parent && this.constructor.name !== "TestHook") listener.#end(this);
      return result;
    };
  }

  /** An id is a position, such as "2.0" for the first subtest of the third test. @param {any} test @returns {string} */
  #idOf(test) {
    const { parent } = test;
    const place = String(test.childNumber ?? test.testNumber);
    if (!this.#ids.has(test)) this.#ids.set(test, parent.parent ? `${this.#idOf(parent)}.${place}` : place);
    return this.#ids.get(test) ?? "";
  }

  /** @param {any} test */
  #begin(test) {
    if (this.#run.isStopped) {
      test.fn = () => {};
      this.#leftOut.add(test);
    }
    if (typeof test.timeout === "number") test.timeout = this.#run.timeLimit(test.timeout);
    this.#idOf(test);
    this.#running.add(test);
    this.#enterInnermost();
  }

  /** @param {any} test A test or a suite. */
  #end(test) {
    const hasRun = this.#running.delete(test) && !this.#leftOut.has(test) && !test.skipped;
    this.#enterInnermost();
    const run = this.#run;
    if (run.isStopped) return;
    const isOwnFailure = !test.passed && !test.isTodo && test.error?.failureType !== "subtestsFailed";
    const error = test.error?.cause ?? test.error;
    if (hasRun) {
      const id = this.#idOf(test);
      this.hasFailedTest ||= isOwnFailure;
      run.addTest({ id, name: titlesOf(test).join(" > ") }, isOwnFailure ? [error] : []);
      run.stopIfDecided(id, isOwnFailure);
      if (run.isStopped && isOwnFailure) setTimeout(() => exit.call(process, 1), CLEAN_UP_TIME).unref();
    } else if (isOwnFailure) {
      run.addSuiteError(error);
    }
  }

  /** Tests that run at the same time cannot be told apart, so their hits count for the whole file. */
  #enterInnermost() {
    const tests = [...this.#running];
    const innermost = tests.at(-1);
    const isAround = (/** @type {any} */ test) => `${this.#idOf(innermost)}.`.startsWith(`${this.#idOf(test)}.`);
    this.#run.enterTest(innermost && tests.every(isAround) ? this.#idOf(innermost) : null);
  }
}

/** @param {any} test @returns {string[]} */
function titlesOf(test) {
  return test.parent ? [...titlesOf(test.parent), Buffer.from(test.name).toString()] : [];
}

/** @param {string} exchange */
function follow(exchange) {
  if (environment.POLYMUT_BASELINE) watchTextReads();
  const run = new TestRun(parse(readFileSync(exchange, "utf8")), new ChildProcesses());
  const listener = new TestListener(run);
  writeFileSync(exchange, "");
  const hook = createHook({
    init: (_id, type, _trigger, resource) => {
      if (type !== "Test" || resource.constructor.name !== "Test") return;
      hook.disable();
      listener.attach(Object.getPrototypeOf(resource));
    },
  }).enable();

  /** @type {unknown} */
  let uncaught;
  process.on("uncaughtExceptionMonitor", (error) => {
    uncaught ??= error;
  });
  // The exit code is final only after all listeners, among which is that of `node:test`.
  process.emit = new Proxy(process.emit, {
    apply: (emit, self, parameters) => {
      const result = Reflect.apply(emit, self, parameters);
      if (parameters[0] !== "exit") return result;
      const code = Number(process.exitCode ?? parameters[1]);
      if (code !== 0 && !listener.hasFailedTest) run.addSuiteError(uncaught ?? `The process ended with code ${code}.`);
      run.addLoadedScripts();
      writeFileSync(exchange, stringify(run.end()));
      return result;
    },
  });
}

const exchange = environment.POLYMUT_EXCHANGE;
if (exchange && isMainThread) {
  // A child process inherits the flag that preloads this file.
  delete environment.POLYMUT_EXCHANGE;
  follow(exchange);
}
