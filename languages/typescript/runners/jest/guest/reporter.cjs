// The Jest reporter that tells the plain engine which tests failed. It names them as Jest's default reporter does.
"use strict";

const { basename, dirname, relative } = require("node:path");
const { writeResults } = require("../../../guest/results.cjs");

module.exports = class Reporter {
  /** @type {string[]} */
  failed = [];

  /** @param {{ numTotalTestSuites: number }} run */
  onRunStart({ numTotalTestSuites }) {
    writeResults({ foundNoTests: numTotalTestSuites === 0, failed: [] });
  }

  /** Writes failures at once, since a later test may end the process. @param {any} test @param {any} result */
  onTestResult(test, { testExecError, testResults }) {
    const file = nameOfFile(test.path, test.context.config);
    const failed = testExecError ? [file] : [];
    for (const { status, ancestorTitles, title } of testResults) {
      if (status === "failed") failed.push([file, ...ancestorTitles, title].join(" > "));
    }
    if (failed.length === 0) return;
    this.failed.push(...failed);
    writeResults({ foundNoTests: false, failed: this.failed });
  }
};

/** @param {string} path @param {any} config The configuration of the file's project. */
function nameOfFile(path, { cwd, rootDir, displayName }) {
  const inside = relative(cwd || rootDir, path);
  const name = `${dirname(inside)}/${basename(inside)}`.replace(/\\/g, "/");
  return displayName ? `${displayName.name ?? displayName} ${name}` : name;
}
