// Defines `__pm`, the global that instrumented sources call. Node preloads this file into every process of a suite.
"use strict";

const { appendFileSync } = require("node:fs");

/**
 * @typedef {object} Observer What is told of each step while no mutant is on.
 * @property {(mutant: number) => void} reached
 * @property {(probe: number) => void} ran A line has run.
 * @property {(mutant: number) => void} agreed The mutant would have given the same value.
 * @property {(mutant: number, old: string, next: string, left: unknown, right: unknown) => void} operands
 * @property {() => void} wentOutward
 */

/** @param {string} log @returns {Observer} */
function witnessElsewhere(log) {
  const logged = new Set();
  const ignore = () => {};
  const reached = (/** @type {number} */ mutant) => {
    if (logged.has(mutant)) return;
    logged.add(mutant);
    appendFileSync(log, `${mutant}\n`);
  };
  return { reached, ran: reached, agreed: ignore, operands: ignore, wentOutward: ignore };
}

const log = process.env.POLYMUT_ELSEWHERE;
const board = {
  mutant: -1,
  wasHit: false,
  ticks: 0,
  tickLimit: Infinity,
  // A vitest worker takes this over. In any other process no mutant is ever on, so the host must know what ran there.
  observer: log ? witnessElsewhere(log) : null,
};

/** It throws at every turn past the limit, since the code may catch the error. */
function tick() {
  if (++board.ticks > board.tickLimit) throw new Error("polymut ended an endless loop");
}

/** Whether this mutant is on. @param {number} mutant */
function isOn(mutant) {
  if (mutant === board.mutant) {
    board.wasHit = true;
    tick();
    return true;
  }
  if (board.observer !== null) board.observer.reached(mutant);
  return false;
}

isOn.tick = tick;

/** For line coverage. `modules.mjs` takes these calls out of the code that trials run. @param {number} probe */
isOn.ran = (probe) => board.observer?.ran(probe);

/** The same, where coming by does not reach the mutant. @param {number} mutant */
isOn.peek = (mutant) => mutant === board.mutant && isOn(mutant);

/** What no `case` is compared with. */
isOn.nothing = Symbol("nothing");

/** @param {number} mutant @param {boolean} forced @param {unknown} condition */
isOn.truth = (mutant, forced, condition) => {
  if (board.observer !== null && !!condition === forced) board.observer.agreed(mutant);
  return condition;
};

/** @param {number} mutant @param {unknown} empty @param {unknown} value */
isOn.value = (mutant, empty, value) => {
  if (board.observer !== null && value === empty) board.observer.agreed(mutant);
  return value;
};

/**
 * Gives the left operand and keeps the right one, so that the operator stays in the source:
 * `a < b` is written `__pm.left(…, a, b) < __pm.right`.
 * @param {number} mutant @param {string} old @param {string} next @param {unknown} left @param {unknown} right
 */
isOn.left = (mutant, old, next, left, right) => {
  if (board.observer !== null) board.observer.operands(mutant, old, next, left, right);
  isOn.right = right;
  return left;
};
/** @type {unknown} */
isOn.right = undefined;

/** A statement has run whose effect may lie where no reset can undo it. */
isOn.outward = () => board.observer?.wentOutward();

if (!Object.hasOwn(globalThis, "__pm")) Object.defineProperty(globalThis, "__pm", { value: isOn });

module.exports = { board };
