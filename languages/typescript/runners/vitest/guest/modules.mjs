// Makes a worker evaluate the project's modules anew for each file, without fetching or compiling them again.

import { statSync } from "node:fs";
import Module, { createRequire, isBuiltin } from "node:module";
import { fileURLToPath } from "node:url";
import vm from "node:vm";
import callers from "../../../guest/callers.cjs";
import specialise from "../../../guest/specialise.cjs";
import switches from "../../../guest/switches.cjs";
import { Tracer } from "../../../guest/tracer.cjs";

const { isProjectFile } = callers;
const { activeMutants } = switches;
const requireCache = createRequire(import.meta.url).cache;
const workerStart = Date.now();
/** A file of an installed package other than the test runner. */
const PACKAGE_FILE = /[\\/]node_modules[\\/](?!(\.pnpm|\.bun|\.store|vitest|@vitest|vite|vite-node|polymut)[\\/])/;
const HOOKS = ["beforeAll", "afterAll", "beforeEach", "afterEach"];
const scope = /** @type {any} */ (globalThis);

/** Hooks into vitest's module loader: the module runner of vitest 4, or the executor of earlier ones. */
export class ModuleReloader {
  /** Whether Node itself has imported one of the project's modules. It will never evaluate that again. */
  hasNativeImport = false;
  /** Whether a test has written a module and loaded it. Vite would serve that text again, even after a rewrite. */
  hasGeneratedModule = false;
  /** Whether the project's code has imported an installed package since it was last unloaded. Node keeps those. */
  hasUsedPackage = false;
  /** The project's files that the worker has loaded. @type {Set<string>} */
  #loaded = new Set();
  /** The packages that this run has imported. @type {Set<string>} */
  #imported = new Set();

  /** @param {any} runner @param {import("../../../guest/globals.mjs").GlobalState} globals */
  constructor(runner, globals) {
    this.globals = globals;
    this.loader = runner.moduleRunner ?? runner.__vitest_executor;
    this.#cacheCompiledCode();
    this.#watchRequiredPackages();
    specialise.specialiseRequiredCode(activeMutants);
    if (runner.moduleRunner) {
      this.#cachePackages(this.loader.evaluator, "runExternalModule");
    } else {
      this.#cachePackages(this.loader, "interopedImport");
      this.#cacheFetchedCode(this.loader.options);
    }
  }

  loadedFiles() {
    return [...this.#loaded];
  }

  /** Discards all that the project's modules and imports have left, as if the process were new. */
  unloadAll() {
    this.unloadEvaluated();
    for (const file of Object.keys(requireCache).filter(isProjectFile)) {
      this.#recordLoad(file);
      delete requireCache[file];
    }
    this.#imported.clear();
    this.hasUsedPackage = false;
  }

  /** Discards the modules that vitest has evaluated, and all mocks, so that the next import evaluates them again. */
  unloadEvaluated() {
    const { mocker, evaluatedModules, moduleCache } = this.loader;
    // Before vitest 2.1, the mocks are in a map.
    if (mocker.reset) mocker.reset();
    else mocker.mockMap.clear();
    mocker.constructor.pendingIds?.splice(0);
    if (evaluatedModules) {
      for (const module of evaluatedModules.idToModuleMap.values()) {
        // A module's `meta` holds its code, or else the mock that replaced it.
        if (module.id.startsWith("mock:") || module.meta?.mockedModule) evaluatedModules.invalidateModule(module);
        Object.assign(module, { promise: undefined, exports: undefined, mockedExports: undefined, evaluated: false });
        module.importers.clear();
        module.imports.clear();
      }
    } else {
      moduleCache.clear();
    }
  }

  /** @param {string} file */
  #recordLoad(file) {
    // A null byte marks a module that a plugin of Vite supplies.
    if (this.#loaded.has(file) || !isProjectFile(file) || file.includes("\0")) return;
    this.#loaded.add(file);
    this.hasGeneratedModule ||= hasChangedSinceStart(file);
  }

  /** Caches the function into which vitest compiles each module. It can be called again, and stays optimised. */
  #cacheCompiledCode() {
    const compile = vm.runInThisContext;
    /** @type {Map<string, InstanceType<typeof specialise.CompiledModule>>} */
    const modules = new Map();
    vm.runInThisContext = (code, /** @type {any} */ options) => {
      if (!options?.filename || !code.startsWith("'use strict';async (")) return compile(code, options);
      const [file, query] = options.filename.split("?");
      const { observer } = switches.state;
      if (observer instanceof Tracer && /\braw\b/.test(query)) observer.filesReadAsText.add(file);
      this.#recordLoad(file);
      if (modules.get(options.filename)?.code !== code)
        modules.set(options.filename, new specialise.CompiledModule(code));
      return modules.get(options.filename)?.compiledFor(activeMutants(), (text) => compile(text, options));
    };
  }

  #watchRequiredPackages() {
    Module.prototype.require = new Proxy(Module.prototype.require, {
      apply: (load, importer, [id]) => {
        this.hasUsedPackage ||= /^[@\w]/.test(id) && !isBuiltin(id) && isProjectFile(importer?.filename ?? "");
        return Reflect.apply(load, importer, [id]);
      },
    });
  }

  /** Caches the code that the executor fetches from its main process. @param {any} options */
  #cacheFetchedCode(options) {
    const { fetchModule } = options;
    const fetched = new Map();
    options.fetchModule = async (/** @type {string} */ id) => {
      if (!fetched.has(id)) fetched.set(id, await fetchModule(id));
      return fetched.get(id);
    };
  }

  /**
   * Caches installed packages. Some, such as Testing Library, register hooks when they are imported.
   * That happens only once, so those calls are recorded and replayed in each run.
   * @param {any} owner @param {string} method The method that leaves an import to Node.
   */
  #cachePackages(owner, method) {
    const importNatively = owner[method].bind(owner);
    /** @type {Map<string, { exports: unknown, hooks: [string, unknown[]][] }>} */
    const packages = new Map();
    owner[method] = async (/** @type {string} */ id) => {
      const isFirstInRun = !this.#imported.has(id);
      this.#imported.add(id);
      this.hasUsedPackage ||= PACKAGE_FILE.test(id);
      const known = packages.get(id);
      if (known) {
        for (const [hook, parameters] of isFirstInRun ? known.hooks : []) scope[hook](...parameters);
        return known.exports;
      }
      const file = id.startsWith("file:") ? fileURLToPath(id) : id;
      this.#recordLoad(file);
      this.hasNativeImport ||= isProjectFile(file);
      const load = () => this.globals.keepChangesOf(() => importNatively(id));
      const imported = await recordingHooks(load);
      packages.set(id, imported);
      return imported.exports;
    };
  }
}

/** Returns whether a module's file is newer than the worker. @param {string} file */
function hasChangedSinceStart(file) {
  try {
    return statSync(file).ctimeMs > workerStart;
  } catch {
    // The id of a plugin's module need not be a possible path. It may be too long, or lie below a file.
    return false;
  }
}

/** The hooks that the import in progress has registered. @type {[string, unknown[]][] | null} */
let recorded = null;

/** Imports a package, and returns its exports and the hooks it registers. @param {() => Promise<unknown>} load */
async function recordingHooks(load) {
  if (recorded) return { exports: await load(), hooks: [] };
  /** @type {[string, unknown[]][]} */
  const hooks = [];
  recorded = hooks;
  const originals = HOOKS.filter((name) => typeof scope[name] === "function").map((name) => [name, scope[name]]);
  for (const [name, register] of originals) {
    scope[name] = (/** @type {unknown[]} */ ...parameters) => {
      recorded?.push([name, parameters]);
      return register(...parameters);
    };
  }
  try {
    return { exports: await load(), hooks };
  } finally {
    for (const [name, register] of originals) scope[name] = register;
    recorded = null;
  }
}
