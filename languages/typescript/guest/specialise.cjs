// Removes from compiled code all probes, and the switches of the mutants that are off. A trial then runs as fast as
// the mutated source would, and in stack frames of the same size.
"use strict";

const Module = require("node:module");
const vm = require("node:vm");

// A compiler may have written 1000 as 1e3, and changed the quotes.
const SWITCH = /__pm(?:\.withoutProbe)?\(([\de]+)\)/g;
const LINE_PROBE = /__pm\.line\([\de]+\)/g;
/** Without the function's name, the arguments of these probes are a comma expression with the same value. */
const VALUE_PROBE = /__pm\.(?:condition|returned)(?=\()/g;
/** The parts of `__pm.left(7, a, "__pm<", b, "__pm<=") < __pm.right`, which becomes `((a) < (b))`. */
const OPERAND_PROBE = /** @type {[RegExp, string][]} */ ([
  [/__pm\.left\(\s*[\de]+\s*,/g, "(("],
  [/,\s*["'`]__pm[^\w"'`]+["'`]\s*\)\s*[^\w\s]+\s*__pm\.right\b/g, "))"],
  [/,\s*["'`]__pm([^\w"'`]+)["'`]\s*,/g, ")$1("],
]);
const SOURCE_MAP = /^\/\/# sourceMappingURL=data:.*$/m;

/** Returns code without its probes. Every line keeps its number. @param {string} code */
function withoutProbes(code) {
  const simple = code.replace(SOURCE_MAP, "").replace(LINE_PROBE, "0").replace(VALUE_PROBE, "");
  let text = simple;
  for (const [part, replacement] of OPERAND_PROBE) {
    text = text.replace(part, (found, operator) => replacement.replace("$1", operator) + found.replace(/[^\n]/g, ""));
  }
  // A compiler that has rearranged such a probe leaves parts of it, and then all must stay.
  return /__pm\.(left|right)\b|["'`]__pm[^\w"'`.(]/.test(text) ? simple : text;
}

/** Returns the mutants that have a switch in this code. @param {string} code */
function mutantsIn(code) {
  return new Set(Array.from(code.matchAll(SWITCH), (found) => Number(found[1])));
}

/** Returns code in which only these mutants keep their switches. @param {string} code @param {number[]} mutants */
function withSwitchesOf(code, mutants) {
  return code.replace(SWITCH, (call, mutant) => (mutants.includes(Number(mutant)) ? call : "false"));
}

/** @param {string} code @param {number[] | null} mutants The mutants that are on, or null to change nothing. */
function specialise(code, mutants) {
  return mutants && code.includes("__pm") ? withSwitchesOf(withoutProbes(code), mutants) : code;
}

/** Specialises the code that `require` loads from now on. @param {() => number[] | null} mutants */
function specialiseRequiredCode(mutants) {
  const prototype = /** @type {any} */ (Module.prototype);
  const { _compile } = prototype;
  prototype._compile = function (/** @type {string} */ code, /** @type {unknown[]} */ ...others) {
    return _compile.call(this, specialise(code, mutants()), ...others);
  };
}

/** Specialises the code that a runner compiles by itself from now on. @param {number[]} mutants */
function specialiseEvaluatedCode(mutants) {
  const compile = vm.runInThisContext;
  vm.runInThisContext = (code, options) => compile(specialise(String(code), mutants), options);
}

module.exports = {
  mutantsIn,
  specialise,
  specialiseEvaluatedCode,
  specialiseRequiredCode,
  withoutProbes,
  withSwitchesOf,
};
