// Defines `__pm`, the global that instrumented sources call. Node preloads this file into every process of a suite.
"use strict";

const { appendFileSync } = require("node:fs");

/**
 * @typedef {object} Observer Receives the events of the probes in the baseline.
 * @property {(mutant: number) => void} onReached A mutant's code is about to run.
 * @property {(probe: number) => void} onLine A line is about to run.
 * @property {(mutant: number) => void} onSameValue The mutant would have given the same value as the original.
 * @property {(mutant: number, original: string, mutated: string, left: unknown, right: unknown) => void} onOperands
 *   A binary operator, which the mutant replaces, is about to be applied to these operands.
 * @property {() => void} onExternalEffect A statement has changed an installed package or the DOM.
 */

/** Returns an observer that appends each probe to a file on its first hit. @param {string} log @returns {Observer} */
function loggingObserver(log) {
  const logged = new Set();
  const ignore = () => {};
  const append = (/** @type {number} */ probe) => {
    if (logged.has(probe)) return;
    logged.add(probe);
    appendFileSync(log, `${probe}\n`);
  };
  return { onReached: append, onLine: append, onSameValue: ignore, onOperands: ignore, onExternalEffect: ignore };
}

const log = process.env.POLYMUT_PROBE_LOG;
/** The state of the switches, which a runner sets before each run. */
const state = {
  // The mutant that is on, or -1 for none.
  mutant: -1,
  wasMutantHit: false,
  ticks: 0,
  tickLimit: Infinity,
  // A worker replaces this. No mutant is ever on in any other process, so the host must know what ran there.
  observer: log ? loggingObserver(log) : null,
};

/** Counts a loop iteration or a hit of the mutant. Past the limit it throws every time, since code may catch that. */
function tick() {
  if (++state.ticks > state.tickLimit) throw new Error("polymut ended an endless loop");
}

/** Returns whether this mutant is on, and tells the observer that it was reached. @param {number} mutant */
function isOn(mutant) {
  if (mutant === state.mutant) {
    state.wasMutantHit = true;
    tick();
    return true;
  }
  if (state.observer !== null) state.observer.onReached(mutant);
  return false;
}

isOn.tick = tick;

/** The probe for line coverage. Runners remove these calls from the code that trials run. @param {number} probe */
isOn.line = (probe) => state.observer?.onLine(probe);

/** Returns whether this mutant is on, at a place that does not count as reaching it. @param {number} mutant */
isOn.withoutProbe = (mutant) => mutant === state.mutant && isOn(mutant);

/** The value of a removed `case`, which equals nothing else. */
isOn.noMatch = Symbol("noMatch");

/**
 * Returns a condition, and compares it with the value that a mutant forces.
 * @param {number} mutant @param {boolean} forced @param {unknown} condition
 */
isOn.condition = (mutant, forced, condition) => {
  if (state.observer !== null && !!condition === forced) state.observer.onSameValue(mutant);
  return condition;
};

/**
 * Returns a function's result, and compares it with the empty value that a mutant returns.
 * @param {number} mutant @param {unknown} empty @param {unknown} value
 */
isOn.returned = (mutant, empty, value) => {
  if (state.observer !== null && value === empty) state.observer.onSameValue(mutant);
  return value;
};

/**
 * Returns the left operand and stores the right one, so that the operator stays in the source:
 * `a < b` is written `__pm.left(…, a, b) < __pm.right`.
 * @param {number} mutant @param {string} original @param {string} mutated
 * @param {unknown} left @param {unknown} right
 */
isOn.left = (mutant, original, mutated, left, right) => {
  if (state.observer !== null) state.observer.onOperands(mutant, original, mutated, left, right);
  isOn.right = right;
  return left;
};
/** @type {unknown} */
isOn.right = undefined;

/** The probe after a statement whose effect a reset of the worker may not undo. */
isOn.externalEffect = () => state.observer?.onExternalEffect();

if (!Object.hasOwn(globalThis, "__pm")) Object.defineProperty(globalThis, "__pm", { value: isOn });

module.exports = { state };
