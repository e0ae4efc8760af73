// Follows the events of jest-circus in one test file, and skips the tests that a run does not need.

import { limitTime } from "../../../guest/switches.cjs";

const RETRY_TIMES = Symbol.for("RETRY_TIMES");

/** Passes what happens in one file to its `TestRun`. */
export class CircusListener {
  #run;
  #file;
  /** The id of each test, in the order of their definitions. @type {Map<any, string>} */
  #ids = new Map();
  /** The tests that have run. */
  #finished = new Set();
  #hasConcurrentTests = false;
  /** @type {any} */
  #scope;

  /** @param {import("../../../guest/test_run.cjs").TestRun} run @param {string} file The start of the tests' ids. */
  constructor(run, file) {
    this.#run = run;
    this.#file = file;
  }

  /** Listens beside any handler that the environment has itself. @param {any} environment */
  attach(environment) {
    const own = environment.handleTestEvent?.bind(environment);
    this.#scope = environment.global;
    environment.handleTestEvent = (/** @type {any} */ event, /** @type {any} */ state) => {
      const handled = own?.(event, state);
      // An environment may change a test's result.
      if (handled instanceof Promise && event.name === "test_done") return handled.then(() => this.#on(event, state));
      this.#on(event, state);
      return handled;
    };
  }

  /** Records the file's tests, and all else for which Jest would fail it. @param {any} result */
  onResult({ numFailingTests, testExecError, testResults, failureMessage, snapshot, leaks }) {
    const tests = [...this.#ids].filter(([test]) => this.#finished.has(test));
    for (const [test, id] of tests) {
      const errors = test.errors.map((/** @type {any} */ error) =>
        Array.isArray(error) ? (error[0] ?? error[1]) : error,
      );
      this.#run.addTest({ id, name: titlesOf(test).join(" > ") }, errors);
    }
    const known = tests.filter(([test]) => test.errors.length > 0).length;
    if (testExecError || numFailingTests > known) this.#run.addSuiteError(testExecError?.message || failureMessage);
    else if (testResults.length === 0) this.#run.addSuiteError("The file has no tests.");
    else if (leaks) this.#run.addSuiteError("The file leaks memory.");
    else if (known === 0 && snapshot.unchecked + snapshot.unmatched > 0) {
      this.#run.addSuiteError("A snapshot is unused, or does not match.");
    }
  }

  /** @param {any} event @param {any} state */
  #on({ name, test, describeBlock }, state) {
    const run = this.#run;
    if (name === "run_start") {
      this.#begin(state);
    } else if (name === "run_describe_start" && run.isStopped) {
      describeBlock.mode = "skip";
    } else if (name === "test_start") {
      if (run.isStopped || run.request.only?.includes(this.#ids.get(test) ?? "") === false) test.mode = "skip";
      if (!this.#hasConcurrentTests) run.enterTest(this.#ids.get(test) ?? null);
    } else if (name === "test_skip" || name === "test_todo") {
      run.enterTest(null);
    } else if (name === "test_done") {
      this.#finished.add(test);
      run.enterTest(null);
      if (this.#isFinal(test, state)) run.stopIfDecided(this.#ids.get(test) ?? "", test.errors.length > 0);
    }
  }

  /** The file has been loaded, and the time for its tests begins. @param {any} state */
  #begin(state) {
    const run = this.#run;
    state.testTimeout = run.timeLimit(state.testTimeout);
    for (const test of testsIn(state.rootDescribeBlock)) {
      this.#ids.set(test, `${this.#file}#${this.#ids.size}`);
      this.#hasConcurrentTests ||= test.concurrent;
      if (test.timeout) test.timeout = run.timeLimit(test.timeout);
    }
    if (run.request.limits) limitTime(run.request.limits.tests);
  }

  /** Returns whether a test will not be retried, and no other is running. @param {any} test @param {any} state */
  #isFinal(test, state) {
    for (let block = test.parent; block; block = block.parent) if (state.describeRetryOptions?.has(block)) return false;
    return !this.#hasConcurrentTests && !(Number(this.#scope[RETRY_TIMES]) > 0);
  }
}

/** @param {any} block @returns {any[]} */
function testsIn(block) {
  return block.children.flatMap((/** @type {any} */ child) => (child.type === "test" ? [child] : testsIn(child)));
}

/** Returns the titles of a test's blocks and its own. @param {any} task @returns {string[]} */
function titlesOf(task) {
  return task.parent ? [...titlesOf(task.parent), task.name] : [];
}
