// Tells whose code has called a function that the guest has wrapped.
"use strict";

const { captureStackTrace } = Error;
const GUEST = /[\\/]node_modules[\\/]polymut[\\/]/;
const RUNNERS = "vitest|vite|vite-node|tinypool|@jest|jest(-[a-z-]+)?|mocha|yargs(-parser)?|debug|obug";
const COMPILERS = "rollup|rolldown|esbuild|typescript|ts-jest|ts-node|tsx|@babel|@swc|@cspotcode|source-map-support";
const RUNNER_FILE = new RegExp(String.raw`[\\/]node_modules[\\/](${RUNNERS}|${COMPILERS})[\\/]`);
/** Enough frames to get past the guest's own and the built-in functions. */
const FRAMES = 8;

/** Returns the file of the nearest caller outside the guest, or "" if that is the guest itself or is unknown. */
function nearestCaller() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  /** @type {any} */
  const holder = {};
  try {
    Error.prepareStackTrace = (_, frames) => frames;
    Error.stackTraceLimit = FRAMES;
    captureStackTrace(holder);
    // While V8 formats another error's stack, it calls no hook and gives text.
    if (!Array.isArray(holder.stack)) return "";
    /** @type {string[]} */
    const files = holder.stack.map((/** @type {NodeJS.CallSite} */ frame) => frame.getFileName() ?? "");
    return files.find((file) => file !== "" && !GUEST.test(file)) ?? "";
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/** Returns whether a file belongs to a test runner or to the tools with which it compiles. @param {string} file */
function isRunnerFile(file) {
  return RUNNER_FILE.test(file);
}

/** Returns whether a file is the repository's own, and not Node's or a package's. @param {string} file */
function isProjectFile(file) {
  return /^(file:|\/|[A-Za-z]:[\\/]|\\\\)/.test(file) && !/[\\/]node_modules[\\/]/.test(file);
}

module.exports = { isProjectFile, isRunnerFile, nearestCaller };
