// Defines `__pm`, the global that instrumented sources call. Node preloads this file into every process of a suite.
"use strict";

const { appendFileSync } = require("node:fs");
const { Call } = require("./call_log.cjs");
const { isProjectFile } = require("./callers.cjs");
const { environment } = require("./markers.cjs");
const { specialiseEvaluatedCode, specialiseImportedCode, specialiseRequiredCode } = require("./specialise.cjs");
const { skipTypeChecks } = require("./unchecked_tests.cjs");

/** The number of ticks between two readings of the clock. */
const TICKS_PER_CHECK = 1024;
// Tests may replace these functions, so the originals are kept.
const { cpuUsage, uptime } = process;

/**
 * @typedef {object} Observer Receives the events of the probes in the baseline.
 * @property {(mutant: number) => void} onReached A mutant's code or a function is about to run.
 * @property {(probe: number) => void} onLine A line is about to run.
 * @property {(mutant: number) => void} onSameValue The mutant would have given the same value as the original.
 * @property {(mutant: number, original: string, mutated: string, left: unknown, right: unknown) => void} onOperands
 *   A binary operator, which the mutant replaces, is about to be applied to these operands.
 * @property {() => void} onExternalEffect A statement has changed an installed package or the DOM.
 */

/**
 * Returns an observer that appends each probe to a file on its first hit. See `instrument/probe_log.rs`.
 * @param {string} log @returns {Observer}
 */
function loggingObserver(log) {
  if (isProjectFile(process.argv[1] ?? "")) appendFileSync(log, `${process.argv[1]}\n`);
  const logged = new Set();
  const ignore = () => {};
  const append = (/** @type {number} */ probe) => {
    if (logged.has(probe)) return;
    if (logged.size === 0) appendFileSync(log, `pid ${process.pid}\n`);
    logged.add(probe);
    appendFileSync(log, `${probe}\n`);
  };
  return { onReached: append, onLine: append, onSameValue: ignore, onOperands: ignore, onExternalEffect: ignore };
}

const log = environment.POLYMUT_PROBE_LOG;
/** The state of the switches, which a runner sets before each run. */
const state = {
  /** The mutants that are on. @type {number[]} */
  mutants: [],
  wasMutantHit: false,
  /** Whether the switch of a mutant that is off has run, as it does in code that is not specialised. */
  hasRunOtherSwitch: false,
  /** Whether the run has passed its time limit, so that every tick throws. */
  isOverTime: false,
  /** The ids of the statements that have changed a package in this run. @type {Record<number, boolean>} */
  effects: {},
  /** The probes of the modules and functions that this run has entered. @type {number[]} */
  entered: [],
  // A worker replaces this. No mutant is ever on in any other process, so the host must know what ran there.
  observer: log ? loggingObserver(log) : null,
};
/** Holds 1 for each mutant that is on. */
let flags = new Uint8Array();
/** Holds 1 for each of `state.entered`. */
let hasEntered = new Uint8Array(1024);
let ticksUntilCheck = TICKS_PER_CHECK;
let checks = 0;
/** The readings of the clock and of the CPU time, in seconds, at which the time limit has passed. */
let deadline = { clock: Infinity, cpu: Infinity };

/** Starts a run with these mutants on, and with no time limit. @param {number[]} mutants */
function begin(mutants) {
  flags = new Uint8Array(mutants.reduce((size, mutant) => (mutant < size ? size : mutant + 1), 0));
  for (const mutant of mutants) flags[mutant] = 1;
  Object.assign(state, { mutants, wasMutantHit: false, hasRunOtherSwitch: false, isOverTime: false, effects: {} });
  [state.entered, hasEntered] = [[], new Uint8Array(hasEntered.length)];
  [ticksUntilCheck, checks, deadline] = [TICKS_PER_CHECK, 0, { clock: Infinity, cpu: Infinity }];
}

/** Returns the mutants that are on, or null in a traced run, which needs every probe. */
function activeMutants() {
  return state.observer === null ? state.mutants : null;
}

function cpuSeconds() {
  const { user, system } = cpuUsage();
  return (user + system) / 1e6;
}

/** Ends the run once it has taken this long from now, both on the clock and in CPU time. @param {number} seconds */
function limitTime(seconds) {
  deadline = { clock: uptime() + seconds, cpu: cpuSeconds() + seconds };
}

/** Returns the number of ticks in this run. */
function ticks() {
  return (checks + 1) * TICKS_PER_CHECK - ticksUntilCheck;
}

/** Counts a loop iteration or a hit of a mutant. */
function tick() {
  if (--ticksUntilCheck <= 0) checkTime();
}

/** Past the time limit this throws at every tick, since code may catch the error. */
function checkTime() {
  state.isOverTime ||= uptime() >= deadline.clock && cpuSeconds() >= deadline.cpu;
  if (state.isOverTime) throw new Error("polymut ended a loop at the time limit");
  checks++;
  ticksUntilCheck = TICKS_PER_CHECK;
}

/** Returns whether this mutant is on, and tells the observer that it was reached. @param {number} mutant */
function isOn(mutant) {
  if (mutant < flags.length && flags[mutant] === 1) {
    state.wasMutantHit = true;
    tick();
    return true;
  }
  if (state.observer !== null) state.observer.onReached(mutant);
  else state.hasRunOtherSwitch = true;
  return false;
}

isOn.tick = tick;

/** The probe at the start of a module or a function. Trials keep it. @param {number} probe */
isOn.enter = (probe) => {
  if (hasEntered[probe] !== 1) noteEntry(probe);
};

/** A traced run sets no flag, so that each test's entries are seen. @param {number} probe */
function noteEntry(probe) {
  if (state.observer !== null) return state.observer.onReached(probe);
  if (probe >= hasEntered.length) {
    const earlier = hasEntered;
    hasEntered = new Uint8Array(2 * probe);
    for (let index = 0; index < earlier.length; index++) hasEntered[index] = earlier[index];
  }
  state.entered[state.entered.length] = probe;
  hasEntered[probe] = 1;
}

// The markers from which `call_log.cjs` makes a function record its calls. As they stand, they do nothing.
Object.defineProperties(isOn, {
  call: { value: () => {} },
  result: { value: (/** @type {number} */ _key, /** @type {unknown} */ value) => value },
  end: { value: () => {} },
  Call: { value: Call },
});

/** The probe for line coverage. @param {number} probe */
isOn.line = (probe) => state.observer?.onLine(probe);

/** Returns whether this mutant is on, at a place that does not count as reaching it. @param {number} mutant */
isOn.withoutProbe = (mutant) => flags[mutant] === 1 && isOn(mutant);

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
 * `a < b` is written `__pm.left(7, a, "__pm<", b, "__pm<=") < __pm.right`. By that prefix `specialise.cjs` finds them.
 * @param {number} mutant @param {unknown} left @param {string} original
 * @param {unknown} right @param {string} mutated
 */
isOn.left = (mutant, left, original, right, mutated) => {
  if (state.observer !== null) state.observer.onOperands(mutant, original, mutated, left, right);
  isOn.right = right;
  return left;
};
/** @type {unknown} */
isOn.right = undefined;

/**
 * The probe after a statement or a call whose effect a reset of the worker may not undo.
 * @param {number} [id] The code's id, if it changes a package and not the DOM. @param {unknown} [value] A call's value.
 */
isOn.externalEffect = (id, value) => {
  if (id !== undefined) state.effects[id] = true;
  state.observer?.onExternalEffect();
  return value;
};

if (!Object.hasOwn(globalThis, "__pm")) Object.defineProperty(globalThis, "__pm", { value: isOn });

skipTypeChecks(log);

// In a run of the suite's own command, the same mutants are on in every process.
if (environment.POLYMUT_MUTANTS) {
  begin(JSON.parse(environment.POLYMUT_MUTANTS));
  specialiseRequiredCode(() => state.mutants);
  specialiseImportedCode(() => state.mutants);
  specialiseEvaluatedCode(state.mutants);
}

module.exports = { activeMutants, begin, isOn, limitTime, state, ticks };
