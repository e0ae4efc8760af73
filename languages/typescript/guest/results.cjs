// Writes a suite's results to the file that the plain engine reads. See `NodeTestResults` in `runners/results.rs`.
"use strict";

const { writeFileSync } = require("node:fs");

const file = process.env.POLYMUT_RESULTS ?? "";

/**
 * Replaces any results that were written earlier.
 * @param {{ foundNoTests: boolean, failed: string[], failedIds?: string[] }} results
 */
function writeResults(results) {
  // The trip through UTF-8 replaces half a surrogate pair, which the host could not read.
  const failed = results.failed.map((name) => Buffer.from(name).toString());
  writeFileSync(file, JSON.stringify({ ...results, failed }));
}

module.exports = { writeResults };
