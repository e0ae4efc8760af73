// Notes the code that tests read as text. A switch does not change that text as its mutant would.
"use strict";

const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { resolve } = require("node:path");
const { fileURLToPath } = require("node:url");
const callers = require("./callers.cjs");
const code = require("./specialise.cjs");
const switches = require("./switches.cjs");
const { Tracer } = require("./tracer.cjs");

const { apply } = Reflect;

/**
 * Tells a listener of each call of a method while a run is traced.
 * @param {any} owner @param {string} method @param {(tracer: Tracer, parameter: unknown, result: any) => void} listener
 */
function watch(owner, method, listener) {
  owner[method] = new Proxy(owner[method], {
    apply: (original, self, parameters) => {
      const result = apply(original, self, parameters);
      if (switches.state.observer instanceof Tracer) listener(switches.state.observer, parameters[0], result);
      return result;
    },
  });
}

/** Packages read a function's text for its kind or its parameters, which no mutant changes. So they do not count. */
function onFunctionText(/** @type {Tracer} */ tracer, /** @type {unknown} */ _, /** @type {string} */ text) {
  if (!text.includes("__pm") || !callers.isProjectFile(callers.nearestCaller())) return;
  for (const mutant of code.mutantsIn(text)) tracer.mutantsReadAsText.add(mutant);
  for (const [, probe] of text.matchAll(/__pm\.enter\(([\de]+)\)/g)) tracer.mutantsReadAsText.add(Number(probe));
}

/** @param {Tracer} tracer @param {unknown} path */
function onFileText(tracer, path) {
  if (!/\.([cm]?[jt]sx?|vue|svelte)$/.test(String(path))) return;
  const file = String(path).startsWith("file:") ? fileURLToPath(String(path)) : resolve(String(path));
  if (!callers.isProjectFile(file)) return;
  const caller = callers.nearestCaller();
  if (!/^($|node:)/.test(caller) && !callers.isRunnerFile(caller)) tracer.filesReadAsText.add(file);
}

/** Watches the functions of one context. @param {Function} prototype That context's `Function.prototype`. */
function watchFunctionText(prototype) {
  watch(prototype, "toString", onFunctionText);
}

/** Starts to note in the `Tracer` of each run which functions and files it reads as text. */
function watchTextReads() {
  watchFunctionText(Function.prototype);
  for (const method of ["createReadStream", "readFile", "readFileSync"]) watch(fs, method, onFileText);
  watch(fs.promises, "readFile", onFileText);
  syncBuiltinESMExports();
}

module.exports = { watchFunctionText, watchTextReads };
