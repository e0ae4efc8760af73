// The Jest reporter that tells the host which tests failed, in a run of the suite's own command.
"use strict";

const { relative } = require("node:path");
const { writeResults } = require("../../../guest/results.cjs");

module.exports = class Reporter {
  /** The number of test files in this run, whichever runner takes them. */
  static fileCount = 0;
  /** @type {string[]} */
  failed = [];
  /** @type {string[]} */
  failedIds = [];
  hasSuiteError = false;

  /** Returns what the ids of a file's tests begin with. @param {any} test Jest's description of the file. */
  static nameOfFile({ path, context: { config } }) {
    const project = config.displayName?.name ?? config.displayName;
    return (project ? `|${project}| ` : "") + relative(config.cwd || config.rootDir, path).replaceAll("\\", "/");
  }

  /** @param {{ numTotalTestSuites: number }} run */
  onRunStart({ numTotalTestSuites }) {
    Reporter.fileCount = numTotalTestSuites;
    writeResults({ foundNoTests: numTotalTestSuites === 0, failed: [] });
  }

  /** Writes failures at once, since a later test may end the process. @param {any} test @param {any} result */
  onTestResult(test, { testExecError, testResults, snapshot }) {
    const file = Reporter.nameOfFile(test);
    // Jest fails a run that leaves a snapshot unused.
    const isBroken = Boolean(testExecError || snapshot?.unchecked);
    const count = this.failed.length;
    for (const [index, { status, ancestorTitles, title }] of testResults.entries()) {
      if (status !== "failed") continue;
      this.failed.push([file, ...ancestorTitles, title].join(" > "));
      this.failedIds.push(`${file}#${index}`);
    }
    if (isBroken) this.failed.push(file);
    this.hasSuiteError ||= isBroken;
    if (this.failed.length === count) return;
    writeResults({ foundNoTests: false, failed: this.failed, failedIds: this.hasSuiteError ? [] : this.failedIds });
  }
};
