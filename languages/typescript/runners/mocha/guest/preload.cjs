// Takes over mocha's command line where it is about to load the tests. Node preloads this file into every process of
// the suite. It reports the results of an ordinary run, or starts `worker.mjs` where the host asks for a worker.
"use strict";

const { dirname, extname, join, relative } = require("node:path");
const { afterLoad } = require("../../../guest/load_hooks.cjs");
const { writeResults } = require("../../../guest/results.cjs");
const { idOf, numberTests, titlesOf } = require("./tests.cjs");

/** Mocha's function that loads a test or a required file, which a worker replaces. @type {{ load: Function }} */
const loader = { load: () => {} };
/** The file that could not be loaded. @type {string | undefined} */
let brokenFile;

/** @param {string} file */
function nameOfFile(file) {
  return relative(process.cwd(), file).replaceAll("\\", "/");
}

afterLoad(/\/node_modules\/mocha\/lib\/nodejs\/esm-utils\.c?js$/, ({ exports }) => {
  loader.load = exports.requireOrImport;
  exports.requireOrImport = (/** @type {string} */ file, /** @type {unknown[]} */ ...others) =>
    loader.load(file, ...others).catch((/** @type {unknown} */ error) => {
      brokenFile = file;
      throw error;
    });
});

afterLoad(/\/node_modules\/mocha\/lib\/cli\/run-helpers\.c?js$/, ({ exports, filename }) => {
  const role = process.env.POLYMUT_MOCHA;
  if (!role) return;
  const helpers = { ...exports };
  const loadMocha = () => require(join(dirname(filename), `../mocha${extname(filename)}`));
  /** Undoes what was changed in order to read the options. */
  let restore = () => {};

  exports.handleRequires = async (/** @type {unknown[]} */ ...parameters) => {
    // Mocha may have started this process from another, but any further one belongs to a test.
    delete process.env.POLYMUT_MOCHA;
    if (role !== "worker") return helpers.handleRequires(...parameters);
    // A worker loads the required files in each run, so the interface or reporter that they define is not there yet.
    const { prototype } = loadMocha();
    const { ui, reporter } = prototype;
    prototype.ui = prototype.reporter = function () {
      return this;
    };
    restore = () => Object.assign(prototype, { ui, reporter });
    return {};
  };
  if (role === "worker") exports.validateLegacyPlugin = () => {};

  exports.runMocha = async (/** @type {any} */ mocha, /** @type {any} */ given) => {
    const options = { ...given, watch: false };
    const files = await listFiles(helpers, options);
    if (role !== "worker") return runAndReport(helpers, mocha, options);
    restore();
    const { serve } = await import("./worker.mjs");
    await serve({ Mocha: loadMocha(), helpers, loader, options, files });
  };
});

/** Returns the test files. Mocha ends the process if there are none. @param {any} helpers @param {any} options */
async function listFiles(helpers, options) {
  /** @type {string[]} */
  const files = [];
  const collector = { files, loadFilesAsync() {}, run() {} };
  writeResults({ foundNoTests: true, failed: [] });
  try {
    await helpers.runMocha(collector, options);
  } finally {
    writeResults({ foundNoTests: false, failed: [] });
  }
  return collector.files;
}

/** Runs the suite as mocha would, and writes each failure at once. @param {any} helpers @param {any} mocha @param {any} options */
async function runAndReport(helpers, mocha, options) {
  /** @type {{ foundNoTests: boolean, failed: string[], failedIds: string[] }} */
  const results = { foundNoTests: false, failed: [], failedIds: [] };
  let hasSuiteError = false;
  const onFailure = (/** @type {any} */ test) => {
    hasSuiteError ||= test.type !== "test" || options.parallel;
    results.failed.push([nameOfFile(test.file ?? test.parent?.file ?? ""), ...titlesOf(test)].join(" > "));
    results.failedIds = hasSuiteError ? [] : [...results.failedIds, idOf(test)];
    writeResults(results);
  };
  // A test may start a process with variables of its own, which would then have no switches.
  if (process.env.POLYMUT_MUTANTS) new (require("../../../guest/children.cjs").ChildProcesses)();
  const { run } = mocha;
  mocha.run = (/** @type {unknown} */ done) => {
    const runner = run.call(mocha, done);
    return runner.once("start", () => numberTests(runner.suite)).on("fail", onFailure);
  };
  try {
    await helpers.runMocha(mocha, options);
  } catch (error) {
    writeResults({ ...results, failed: brokenFile ? [nameOfFile(brokenFile)] : [] });
    throw error;
  }
}
