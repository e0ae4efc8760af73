// Removes from compiled code the probes of the baseline, and the switches of the mutants that are off. A trial then
// runs about as fast as the mutated source would, and in stack frames of the same size.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const vm = require("node:vm");
const { isRecording, withoutCallMarkers, withRecording } = require("./call_log.cjs");
const { isProjectFile, nearestCaller } = require("./callers.cjs");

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
  const simple = withoutCallMarkers(code.replace(SOURCE_MAP, "")).replace(LINE_PROBE, "0").replace(VALUE_PROBE, "");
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
  return mutants && code.includes("__pm") ? withSwitchesOf(withoutProbes(withRecording(code)), mutants) : code;
}

/** The compiled forms of one module: with all probes, with no mutant, with the latest mutants, and those two recording calls. */
class CompiledModule {
  /** @type {Record<string, { key: string, evaluate: unknown }>} */
  #forms = {};
  /** @type {string | undefined} */
  #withoutProbes;

  /** @param {string} code */
  constructor(code) {
    this.code = code;
    this.isInstrumented = code.includes("__pm");
    this.mutants = mutantsIn(code);
  }

  /** @param {number[] | null} active @param {(text: string) => unknown} compile */
  compiledFor(active, compile) {
    const own = this.isInstrumented ? active?.filter((mutant) => this.mutants.has(mutant)) : undefined;
    const kind = own ? (own.length > 0 ? "mutated" : "original") : "unchanged";
    const [form, key] = [own && isRecording() ? `recording ${kind}` : kind, String(own)];
    if (this.#forms[form]?.key !== key) this.#forms[form] = { key, evaluate: compile(this.#textFor(own)) };
    return this.#forms[form].evaluate;
  }

  /** @param {number[] | undefined} mutants */
  #textFor(mutants) {
    if (!mutants) return this.code;
    if (isRecording()) return specialise(this.code, mutants);
    this.#withoutProbes ??= withoutProbes(this.code);
    return withSwitchesOf(this.#withoutProbes, mutants);
  }
}

/** Specialises the code that `require` loads from now on. @param {() => number[] | null} mutants */
function specialiseRequiredCode(mutants) {
  const prototype = /** @type {any} */ (Module.prototype);
  const { _compile } = prototype;
  /** @type {Map<string, CompiledModule>} */
  const modules = new Map();
  prototype._compile = function (/** @type {string} */ code, /** @type {string} */ file, /** @type {any[]} */ ...rest) {
    if (!isProjectFile(file)) return _compile.call(this, code, file, ...rest);
    if (modules.get(file)?.code !== code) modules.set(file, new CompiledModule(code));
    return _compile.call(this, modules.get(file)?.compiledFor(mutants(), String), file, ...rest);
  };
}

/**
 * Specialises the ES modules that Node reads from now on, in the versions that read them through `node:fs`.
 * A loader hook would do so in all, but needs a thread that costs as much as starting Node.
 * @param {() => number[] | null} mutants
 */
function specialiseImportedCode(mutants) {
  /** @param {any} owner @param {string} method */
  const wrap = (owner, method) => {
    const changed = (/** @type {Buffer} */ text) => Buffer.from(specialise(String(text), mutants()));
    owner[method] = new Proxy(owner[method], {
      apply: (read, self, parameters) => {
        const [url] = parameters;
        const isModule = url instanceof URL && isProjectFile(url.href) && /\.[cm]?[jt]sx?$/.test(url.pathname);
        const content = Reflect.apply(read, self, parameters);
        if (!isModule || !nearestCaller().startsWith("node:internal/modules/esm/")) return content;
        return content instanceof Promise ? content.then(changed) : changed(content);
      },
    });
  };
  wrap(fs, "readFileSync");
  wrap(fs.promises, "readFile");
}

/** Specialises the code that a runner compiles by itself from now on. @param {number[]} mutants */
function specialiseEvaluatedCode(mutants) {
  const compile = vm.runInThisContext;
  vm.runInThisContext = (code, options) => compile(specialise(String(code), mutants), options);
}

module.exports = {
  CompiledModule,
  mutantsIn,
  specialise,
  specialiseEvaluatedCode,
  specialiseImportedCode,
  specialiseRequiredCode,
  withoutProbes,
  withSwitchesOf,
};
