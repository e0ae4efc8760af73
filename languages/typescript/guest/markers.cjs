// Tells the host, which watches the baseline's system calls, which test is running and which variables it reads.
// Each message is a `stat` of a path that cannot exist.
"use strict";

const { existsSync, statSync } = require("node:fs");
const { isRunnerFile, nearestCaller } = require("./callers.cjs");

/** The variables that Node reads in native code, and that can change what a test computes. */
const READ_BY_NODE = ["TZ", "LANG", "LC_ALL", "LC_MESSAGES", "NODE_ICU_DATA", "NODE_EXTRA_CA_CERTS"];
/** Stands for the whole environment. */
const ALL = "";
const { queueMicrotask } = globalThis;
/** The real environment, whose use is not reported. */
const environment = process.env;

// The file that this variable names exists until the baseline ends.
let isReporting = process.platform === "linux" && existsSync(environment.POLYMUT_BASELINE ?? "");
/** The variables that have been reported since the last test began or ended. @type {Record<string, boolean>} */
let reported = Object.create(null);
/** Whether the runner has just listed the environment, and so may be copying it. */
let isCopying = false;

/** @param {string} kind @param {string} [name] */
function mark(kind, name) {
  try {
    statSync(`/dev/null/polymut/${kind}${name === undefined ? "" : `/${encodeURIComponent(name)}`}`);
  } catch {
    // The call always fails.
  }
}

/** Reports that the test with this key begins, or with "" that none is running. @param {string} key */
function markTest(key) {
  if (!isReporting) return;
  reported = Object.create(null);
  mark("test", key);
}

/** Ends all reports, in a process that goes on to run trials. */
function stopMarking() {
  isReporting = false;
}

/** A child process reports its own reads, so the copy that Node makes for it does not count. */
function isCalledByRunner() {
  const file = nearestCaller();
  return isRunnerFile(file) || /^($|node:(internal\/)?(child_process|worker))/.test(file);
}

/** @param {string | symbol} name */
function onRead(name) {
  if (!isReporting || typeof name !== "string" || reported[name] || (isCopying && isCalledByRunner())) return;
  reported[name] = true;
  mark("variable", name);
}

function onListed() {
  if (!isReporting) return;
  if (!isCalledByRunner()) return onRead(ALL);
  isCopying = true;
  queueMicrotask(() => {
    isCopying = false;
  });
}

/** Makes a trap that reports the name which it is asked for. @param {Function} operation @returns {any} */
function reporting(operation) {
  return (/** @type {object} */ target, /** @type {string | symbol} */ name) => {
    onRead(name);
    return operation(target, name);
  };
}

/** Makes a process, or a sandbox's copy of one, report the use of its variables. @param {NodeJS.Process} owner */
function watchVariables(owner) {
  if (!isReporting) return;
  const { get, getOwnPropertyDescriptor, has, ownKeys, set } = Reflect;
  // `import.meta.env` is a view of this object.
  owner.env = new Proxy(owner.env, {
    get: reporting(get),
    has: reporting(has),
    getOwnPropertyDescriptor: reporting(getOwnPropertyDescriptor),
    set: (target, name, value) => set(target, name, value),
    ownKeys: (target) => {
      onListed();
      return ownKeys(target);
    },
  });
}

if (isReporting) {
  const { dlopen } = process;
  mark("variables");
  READ_BY_NODE.forEach(onRead);
  watchVariables(process);
  process.dlopen = (...parameters) => {
    if (!/[\\/]node_modules[\\/]@(rollup|rolldown|swc|unrs)[\\/]/.test(parameters[1])) onRead(ALL);
    return dlopen.apply(process, parameters);
  };
}

module.exports = { environment, markTest, stopMarking, watchVariables };
