// Makes mocha evaluate the project's CommonJS modules anew for each run, without compiling them again.

import { statSync } from "node:fs";
import Module, { createRequire } from "node:module";
import { extname } from "node:path";
import { types } from "node:util";
import { isProjectFile } from "../../../guest/callers.cjs";
import { specialiseImportedCode, specialiseRequiredCode } from "../../../guest/specialise.cjs";
import { activeMutants } from "../../../guest/switches.cjs";

const require = createRequire(import.meta.url);
const prototype = /** @type {any} */ (Module.prototype);
/** The functions that load each kind of file. Tools such as ts-node add to them. @type {Record<string, Function>} */
export const EXTENSIONS = /** @type {any} */ (Module)._extensions;

/** Hooks into Node's and mocha's loading of modules. */
export class ModuleReloader {
  /** Whether one of the project's ES modules has been loaded. Node will never evaluate that again. */
  hasEsModule = false;
  /** What a compiler made of each file, with the file's time. @type {Map<string, { time: number, call: any[] }>} */
  #compiled = new Map();
  #isLoadingPackage = false;

  /** @param {{ load: Function }} loader @param {import("../../../guest/globals.mjs").GlobalState} globals */
  constructor(loader, globals) {
    specialiseRequiredCode(activeMutants);
    specialiseImportedCode(activeMutants);
    this.#requireCommonJs(loader, globals);
    const { load, _compile } = prototype;
    const reloader = this;
    prototype.load = function (/** @type {string} */ file, /** @type {unknown[]} */ ...others) {
      const run = () => load.call(this, file, ...others);
      return isProjectFile(file) ? reloader.#loadOwn(file, run) : reloader.#loadPackage(globals, run);
    };
    prototype._compile = function (/** @type {any[]} */ ...call) {
      const [, file] = call;
      // A plain file is read again, since a tool such as rewire may have edited this copy of it.
      if (isProjectFile(file) && /\.(c?tsx?|jsx)$/.test(file))
        reloader.#compiled.set(file, { time: timeOf(file), call });
      return _compile.apply(this, call);
    };
  }

  /** Discards the project's modules, and returns their files. */
  unloadAll() {
    const files = Object.keys(require.cache).filter((file) => isProjectFile(file) && !file.endsWith(".node"));
    for (const file of files) {
      const module = require.cache[file];
      this.hasEsModule ||= types.isModuleNamespaceObject(module?.exports);
      const siblings = module?.parent?.children ?? [];
      if (module && siblings.includes(module)) siblings.splice(siblings.indexOf(module), 1);
      delete require.cache[file];
    }
    return files;
  }

  /**
   * Most versions of mocha load even a CommonJS file with `import`, which evaluates it only once.
   * @param {{ load: Function }} loader @param {import("../../../guest/globals.mjs").GlobalState} globals
   */
  #requireCommonJs(loader, globals) {
    const { load } = loader;
    const commonJs = new Set();
    loader.load = async (/** @type {string} */ file, /** @type {unknown[]} */ ...others) => {
      if (!isProjectFile(file)) return globals.keepChangesOf(() => load(file, ...others));
      if (commonJs.has(file)) return require(file);
      let isCommonJs = false;
      try {
        const exports = await load(file, ...others);
        isCommonJs = require.resolve(file) in require.cache;
        return exports;
      } finally {
        if (isCommonJs) commonJs.add(file);
        else this.hasEsModule = true;
      }
    };
  }

  /** @param {string} file @param {() => unknown} load */
  #loadOwn(file, load) {
    const [extension, known] = [extname(file), this.#compiled.get(file)];
    const handler = EXTENSIONS[extension];
    if (handler && known?.time === timeOf(file)) {
      EXTENSIONS[extension] = (/** @type {any} */ module) => {
        EXTENSIONS[extension] = handler;
        module._compile(...known.call);
      };
    }
    return load();
  }

  /** @param {import("../../../guest/globals.mjs").GlobalState} globals @param {() => unknown} load */
  #loadPackage(globals, load) {
    if (this.#isLoadingPackage) return load();
    const keep = globals.beginLastingChanges();
    this.#isLoadingPackage = true;
    try {
      return load();
    } finally {
      this.#isLoadingPackage = false;
      keep();
    }
  }
}

/** @param {string} file */
function timeOf(file) {
  return statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}
