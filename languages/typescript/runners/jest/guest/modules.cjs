// Takes over how Jest compiles modules for the context of a test file. Each is specialised for the mutants that are on,
// and compiled only once, although every file and every trial has a new context.
"use strict";

const vm = require("node:vm");
const { isProjectFile } = require("../../../guest/callers.cjs");
const { environment, watchVariables } = require("../../../guest/markers.cjs");
const { CompiledModule, specialise } = require("../../../guest/specialise.cjs");
const { activeMutants, isOn, state } = require("../../../guest/switches.cjs");
const { watchFunctionText } = require("../../../guest/text_reads.cjs");

/** How Jest 29 and earlier begin the script of a module. */
const WRAPPER = '({"Object.<anonymous>":';
const { Script } = vm;

/** The repository's files that have been compiled. @type {Set<string>} */
const loaded = new Set();
/** @type {Map<string, InstanceType<typeof CompiledModule>>} */
const modules = new Map();
/** What `import()` does in each module of the current test file. @type {Map<string, Function>} */
const importers = new Map();
const preparedContexts = new WeakSet();
let isIntercepting = false;

/** Defines `__pm` in a context, before any of the project's code runs there. @param {vm.Context} context */
function prepare(context) {
  if (preparedContexts.has(context)) return;
  preparedContexts.add(context);
  const scope = vm.runInContext("this", context);
  // A variable is much quicker to read than a property of a context's global object, and no test can list it.
  const isFixed = Object.getOwnPropertyDescriptor(scope, "__pm")?.configurable === false;
  if (!isFixed) vm.runInContext("let __pm; (value) => { __pm = value; }", context)(isOn);
  if (!environment.POLYMUT_BASELINE || state.observer === null) return;
  watchFunctionText(vm.runInContext("(() => {}).constructor.prototype", context));
  if (scope.process) watchVariables(scope.process);
}

/** Returns the script of a module, for the mutants that are on. @param {string} code @param {any} options */
function scriptOf(code, { filename, columnOffset, importModuleDynamically }) {
  if (isProjectFile(filename)) loaded.add(filename);
  importers.set(filename, importModuleDynamically);
  if (modules.get(filename)?.code !== code) modules.set(filename, new CompiledModule(code));
  const script = modules.get(filename)?.compiledFor(activeMutants(), (text) => compile(text, filename, columnOffset));
  return /** @type {vm.Script} */ (script);
}

/** @param {string} code @param {string} filename @param {number | undefined} columnOffset */
function compile(code, filename, columnOffset) {
  const importModuleDynamically = (/** @type {unknown[]} */ ...request) => importers.get(filename)?.(...request);
  return new Script(code, { filename, columnOffset, importModuleDynamically });
}

/** Wraps the three functions of `node:vm` with which the versions of Jest compile. Other callers are not affected. */
function interceptModules() {
  if (isIntercepting) return;
  isIntercepting = true;
  const target = /** @type {any} */ (vm);
  target.Script = new Proxy(Script, {
    construct: (_, [code, options], subclass) => {
      if (!options?.importModuleDynamically || !String(code).startsWith(WRAPPER)) {
        return Reflect.construct(Script, [code, options], subclass);
      }
      const script = scriptOf(code, options);
      return {
        runInContext: (/** @type {vm.Context} */ context) => {
          prepare(context);
          return script.runInContext(context);
        },
      };
    },
  });
  target.compileFunction = new Proxy(vm.compileFunction, {
    apply: (compileFunction, _, [code, parameters, options]) => {
      if (!options?.parsingContext || !options.importModuleDynamically)
        return compileFunction(code, parameters, options);
      prepare(options.parsingContext);
      const opening = `(function(${parameters}){`;
      try {
        const script = scriptOf(`${opening}${code}\n})`, { ...options, columnOffset: -opening.length });
        return script.runInContext(options.parsingContext);
      } catch {
        // Jest recognises an ES module by the original's syntax error.
        return compileFunction(code, parameters, options);
      }
    },
  });
  if (!target.SourceTextModule) return;
  target.SourceTextModule = new Proxy(target.SourceTextModule, {
    construct: (SourceTextModule, [code, options], subclass) => {
      if (options?.context) prepare(options.context);
      const file = String(options?.identifier).split("?")[0];
      if (isProjectFile(file)) loaded.add(file);
      return Reflect.construct(SourceTextModule, [specialise(code, activeMutants()), options], subclass);
    },
  });
}

module.exports = { importers, interceptModules, loaded };
