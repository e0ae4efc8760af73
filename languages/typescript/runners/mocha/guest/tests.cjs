// Names mocha's tests and suites. An id is a position, such as "2.t0" for the first test of the third suite.
"use strict";

/** @type {WeakMap<object, string>} */
const ids = new WeakMap();

/** Returns the id of a test or a suite, which is "" for the root. @param {any} task @returns {string} */
function idOf(task) {
  const original = task.retriedTest?.() ?? task;
  const { parent } = original;
  if (!parent) return "";
  if (!ids.has(original)) {
    const place = original.type === "test" ? `t${parent.tests.indexOf(original)}` : parent.suites.indexOf(original);
    ids.set(original, parent.parent ? `${idOf(parent)}.${place}` : String(place));
  }
  return ids.get(original) ?? "";
}

/** Returns a suite and all suites inside it. @param {any} suite @returns {any[]} */
function suitesIn(suite) {
  return [suite, ...suite.suites.flatMap(suitesIn)];
}

/** Fixes the ids before any test is left out or moved. @param {any} root */
function numberTests(root) {
  for (const suite of suitesIn(root)) [suite, ...suite.tests].forEach(idOf);
}

/** Returns the titles of a test's suites and its own. @param {any} test @returns {string[]} */
function titlesOf(test) {
  return test.titlePath?.() ?? [test.title];
}

module.exports = { idOf, numberTests, suitesIn, titlesOf };
