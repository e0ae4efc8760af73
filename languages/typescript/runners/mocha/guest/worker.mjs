// Runs whichever tests the host asks for, in mocha's own process. Each run loads the required files and all test
// files anew, so that root hooks and global fixtures apply as they do in a run of the suite's own command.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { coreModules, GLOBAL_OBJECTS, GlobalState } from "../../../guest/globals.mjs";
import { useTemporaryFolderOfTests } from "../../../guest/test_run.cjs";
import { WarmProcess } from "../../../guest/warm_process.mjs";
import { EXTENSIONS, ModuleReloader } from "./modules.mjs";
import { idOf, numberTests, suitesIn, titlesOf } from "./tests.cjs";

/** @typedef {import("../../../guest/test_run.cjs").TestRun} TestRun */

/**
 * @typedef {object} Call What mocha's command line was about to run.
 * @property {any} Mocha
 * @property {any} helpers The exports of its `run-helpers` module.
 * @property {{ load: Function }} loader
 * @property {any} options
 * @property {string[]} files
 */

const { uptime } = process;

/** @param {Call} call */
export async function serve(call) {
  const warm = new WarmProcess();
  const globals = new GlobalState([...GLOBAL_OBJECTS, ...coreModules(), EXTENSIONS]);
  const modules = new ModuleReloader(call.loader, globals);
  /** @type {string[]} */
  const required = (call.options.require ?? []).flatMap((/** @type {string} */ name) => [name, `${name}.js`]);
  const listing = {
    files: [{ path: process.cwd() }],
    supportFiles: [...call.files, ...required.filter(existsSync).map((file) => resolve(file))],
    // Packages keep their state here, and only a process that ends shows whether mocha can end.
    needsWholeRun: true,
    selectsTests: true,
  };
  await warm.serve(listing, {
    runTests: async (run) => {
      try {
        await runSuite(call, warm, run);
      } finally {
        warm.catchErrors(true);
        run.addLoadedScripts();
        for (const file of modules.unloadAll()) run.loaded.add(file);
      }
    },
    restore: () => globals.restore() && !modules.hasEsModule,
    isolatesFiles: false,
    waitsForHandles: false,
  });
  process.exit();
}

/** @param {Call} call @param {WarmProcess} warm @param {TestRun} run */
async function runSuite({ Mocha, helpers, options, files }, warm, run) {
  const plugins = await helpers.handleRequires(options.require);
  helpers.validateLegacyPlugin(options, "ui", Mocha.interfaces);
  useTemporaryFolderOfTests();
  const mocha = new Mocha({ ...options, ...plugins, parallel: false, bail: false, reporter: class {} });
  mocha.files = [...files];
  await mocha.loadFilesAsync();
  warm.catchErrors(false);
  const listener = new MochaListener(run);
  await new Promise((done) => listener.attach(mocha.run(done)));
  listener.end();
}

/** Passes what happens in one run of mocha to its `TestRun`. */
class MochaListener {
  #run;
  /** @type {any} */
  #runner;
  /** The tests that have begun, by id. @type {Map<string, { test: any, seconds: number, errors: unknown[] }>} */
  #results = new Map();
  /** The ids of all tests, in their usual order. @type {string[]} */
  #order = [];
  /** The running test, and the time at which it began. @type {{ id: string, since: number } | null} */
  #current = null;

  /** @param {TestRun} run */
  constructor(run) {
    this.#run = run;
  }

  /** @param {any} runner */
  attach(runner) {
    this.#runner = runner;
    runner.once("start", () => this.#choose(runner.suite));
    runner.on("suite", (/** @type {any} */ suite) => this.#enter(suite));
    runner.on("test", (/** @type {any} */ test) => this.#enter(test));
    runner.on("hook", (/** @type {any} */ hook) => {
      this.#allowTime(hook);
      if (isAroundSuite(hook)) this.#enter(hook.parent);
    });
    runner.on("pending", (/** @type {any} */ test) => this.#results.delete(idOf(test)));
    runner.on("fail", (/** @type {any} */ task, /** @type {unknown} */ error) => this.#fail(task, error));
    runner.once("end", () => this.#enter(runner.suite));
  }

  /** Records the tests in their usual order, and takes mocha's listeners off the process. */
  end() {
    this.#runner.dispose();
    for (const id of new Set([...this.#order, ...this.#results.keys()])) {
      const result = this.#results.get(id);
      if (!result) continue;
      const { test, seconds, errors } = result;
      this.#run.addTest({ id, name: titlesOf(test).join(" > "), file: test.file, seconds }, errors);
    }
  }

  /** Leaves out the tests that were not asked for. Mocha then skips the hooks of empty suites. @param {any} root */
  #choose(root) {
    const { only, isReversed } = this.#run.request;
    const wanted = only && new Set(only);
    numberTests(root);
    for (const suite of suitesIn(root)) {
      this.#order.push(...suite.tests.map(idOf));
      if (wanted) suite.tests = suite.tests.filter((/** @type {any} */ test) => wanted.has(idOf(test)));
      if (isReversed) for (const list of [suite.tests, suite.suites]) list.reverse();
    }
  }

  /** A test lasts until the next test or suite begins, so that it includes the hooks after it. @param {any} task */
  #enter(task) {
    const [id, now] = [idOf(task), uptime()];
    const last = this.#current && this.#results.get(this.#current.id);
    if (last && this.#current) last.seconds += now - this.#current.since;
    this.#current = task.type === "test" ? { id, since: now } : null;
    if (!this.#current) return this.#run.enterSuite(id || null);
    this.#resultOf(task);
    this.#allowTime(task);
    this.#run.enterTest(id);
  }

  /** @param {any} test */
  #resultOf(test) {
    const result = this.#results.get(idOf(test)) ?? { test, seconds: 0, errors: [] };
    this.#results.set(idOf(test), result);
    return result;
  }

  /** @param {any} task */
  #allowTime(task) {
    if (this.#run.tracer) task.timeout(this.#run.timeLimit(task.timeout()));
  }

  /** A hook's failure counts for the tests that it runs around. @param {any} task @param {unknown} error */
  #fail(task, error) {
    const around = () =>
      suitesIn(task.parent).flatMap((suite) => suite.tests.filter((/** @type {any} */ it) => !it.isPending()));
    const running = this.#current && this.#results.get(this.#current.id)?.test;
    const tests = task.type === "test" ? [task] : isAroundSuite(task) ? around() : running ? [running] : [];
    if (tests.length === 0) this.#run.addSuiteError(error);
    for (const test of tests) {
      this.#resultOf(test).errors.push(error);
      this.#run.stopIfDecided(idOf(test), true);
    }
    if (this.#run.isStopped) this.#runner.abort();
  }
}

/** Returns whether a hook runs once for its suite, and not for each test. @param {any} hook */
function isAroundSuite(hook) {
  return [...(hook.parent?._beforeAll ?? []), ...(hook.parent?._afterAll ?? [])].includes(hook);
}
