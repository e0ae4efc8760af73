// Traces one run of a test file: which tests reach each mutant, and whether the mutant would have changed a value.
"use strict";

/** The operators, as probes name them. @type {Record<string, (left: any, right: any) => unknown>} */
const OPERATIONS = {
  "__pm<": (left, right) => left < right,
  "__pm<=": (left, right) => left <= right,
  "__pm>": (left, right) => left > right,
  "__pm>=": (left, right) => left >= right,
  "__pm+": (left, right) => left + right,
  "__pm-": (left, right) => left - right,
  "__pm*": (left, right) => left * right,
  "__pm/": (left, right) => left / right,
  "__pm%": (left, right) => left % right,
  "__pm**": (left, right) => left ** right,
  "__pm&": (left, right) => left & right,
  "__pm|": (left, right) => left | right,
  "__pm^": (left, right) => left ^ right,
  "__pm<<": (left, right) => left << right,
  "__pm>>": (left, right) => left >> right,
  "__pm>>>": (left, right) => left >>> right,
};

// Tests may spy on these functions, so the originals are kept.
const { is } = Object;
const { isFinite: isBounded } = Number;
const { max, min } = Math;

/**
 * @typedef {object} Site What a run has shown about one mutant's code.
 * @property {number} mutant
 * @property {number} hits
 * @property {number} sameValues The hits in which the mutant would have given the original's value.
 * @property {string | null} lastTest The latest entry of `tests`.
 * @property {(string | null)[]} tests The ids of the tests that reached the code, or `null` for the whole file.
 * @property {[number, number, number, number] | null} operands The least and greatest left operand, then right operand.
 */

/** Returns a test's id and those of its suites: "2.0.1" lies in "2.0" and in "2". @param {string} id */
function scopesOf(id) {
  return id.split(".").map((_, depth, parts) => parts.slice(0, depth + 1).join("."));
}

/** The `Observer` of `switches.cjs` for one run. */
class Tracer {
  /** The reached sites, indexed by mutant. @type {Site[]} */
  #sites = [];
  /** The same sites, in the order of their first hits. @type {Site[]} */
  #reached = [];
  /** How many sites had been reached at the last statement with an external effect. */
  #reachedBeforeEffect = 0;
  /** Whether each line probe has been hit. @type {boolean[]} */
  #lineHits = [];
  /** The mutants in the functions whose text the project's code has read. @type {Set<number>} */
  mutantsReadAsText = new Set();
  /** The code files that were read as text. @type {Set<string>} */
  filesReadAsText = new Set();
  /** The id of the running test or suite, or `null` while hits count for the whole file. @type {string | null} */
  currentTest = null;

  /** @param {number} mutant */
  onReached(mutant) {
    const test = this.currentTest;
    let site = this.#sites[mutant];
    if (site === undefined) {
      site = { mutant, hits: 0, sameValues: 0, lastTest: test, tests: [test], operands: null };
      this.#sites[mutant] = this.#reached[this.#reached.length] = site;
    }
    site.hits++;
    if (site.lastTest !== test) site.tests[site.tests.length] = site.lastTest = test;
  }

  /** @param {number} probe */
  onLine(probe) {
    this.#lineHits[probe] = true;
  }

  /** @param {number} mutant */
  onSameValue(mutant) {
    const site = this.#sites[mutant];
    if (site !== undefined) site.sameValues++;
  }

  /**
   * @param {number} mutant @param {string} original @param {string} mutated
   * @param {unknown} left @param {unknown} right
   */
  onOperands(mutant, original, mutated, left, right) {
    const site = this.#sites[mutant];
    // Only two numbers or two strings are safe. With other operands, applying an operator may run code or throw.
    if (site === undefined || typeof left !== typeof right) return;
    if (typeof left !== "number" && typeof left !== "string") return;
    if (is(OPERATIONS[original](left, right), OPERATIONS[mutated](left, right))) site.sameValues++;
    if (typeof left !== "number" || typeof right !== "number" || !isBounded(left) || !isBounded(right)) return;
    site.operands ??= [left, left, right, right];
    const seen = site.operands;
    seen[0] = min(seen[0], left);
    seen[1] = max(seen[1], left);
    seen[2] = min(seen[2], right);
    seen[3] = max(seen[3], right);
  }

  onExternalEffect() {
    this.#reachedBeforeEffect = this.#reached.length;
  }

  /**
   * Returns the trace for the host.
   * @param {{ id: string, name: string }[]} tests The tests that ran. @param {number} loopIterations
   */
  summary(tests, loopIterations) {
    /** @type {Map<string | null, number[]>} */
    const indexes = new Map();
    tests.forEach(({ id }, index) => {
      for (const scope of scopesOf(id)) indexes.get(scope)?.push(index) ?? indexes.set(scope, [index]);
    });
    const sites = this.#reached.map((site, order) => ({
      mutant: site.mutant,
      tests: site.tests.every((id) => indexes.has(id))
        ? [...new Set(site.tests)].flatMap((id) => indexes.get(id))
        : null,
      isInfected: site.sameValues < site.hits,
      operands: site.operands,
      precedesExternalEffect: order < this.#reachedBeforeEffect,
    }));
    return {
      tests,
      sites,
      lineProbes: Object.keys(this.#lineHits).map(Number),
      mutantsReadAsText: [...this.mutantsReadAsText],
      filesReadAsText: [...this.filesReadAsText],
      // In a trial, each hit of the mutant counts as a tick too.
      ticks: loopIterations + this.#reached.reduce((most, { hits }) => max(most, hits), 0),
    };
  }
}

module.exports = { Tracer };
