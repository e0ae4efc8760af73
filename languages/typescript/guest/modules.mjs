// Makes a worker evaluate the project's modules anew for each file, without fetching or compiling them again.

import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import vm from "node:vm";
import switches from "./switches.cjs";

const requireCache = createRequire(import.meta.url).cache;
const workerStart = Date.now();
const HOOKS = ["beforeAll", "afterAll", "beforeEach", "afterEach"];
/** A transformer may write 1000 as 1e3. */
const LINE_PROBE = /__pm\.ran\([\de]+\)/g;
const scope = /** @type {any} */ (globalThis);

export class Modules {
  /** Node itself has imported one of the project's modules, and will never evaluate it again. */
  hasNative = false;
  /** A test has written a module and loaded it. Vite would serve that text again, whatever the next test writes. */
  hasGenerated = false;
  /** The project's files. @type {Set<string>} */
  #loaded = new Set();
  /** The packages that this run has imported. @type {Set<string>} */
  #imported = new Set();

  /** @param {any} runner @param {import("./globals.mjs").Globals} globals */
  constructor(runner, globals) {
    this.globals = globals;
    this.loader = runner.moduleRunner ?? runner.__vitest_executor;
    this.#keepCompiledCode();
    if (runner.moduleRunner) {
      this.#keepPackages(this.loader.evaluator, "runExternalModule");
    } else {
      this.#keepPackages(this.loader, "interopedImport");
      this.#keepFetchedCode(this.loader.options);
    }
  }

  loaded() {
    return [...this.#loaded];
  }

  forget() {
    const { mocker, evaluatedModules, moduleCache } = this.loader;
    mocker.reset();
    mocker.constructor.pendingIds?.splice(0);
    if (evaluatedModules) {
      for (const module of evaluatedModules.idToModuleMap.values()) {
        // A module's `meta` holds its code, or else the mock that stood in for it.
        if (module.id.startsWith("mock:") || module.meta?.mockedModule) evaluatedModules.invalidateModule(module);
        Object.assign(module, { promise: undefined, exports: undefined, mockedExports: undefined, evaluated: false });
        module.importers.clear();
        module.imports.clear();
      }
    } else {
      moduleCache.clear();
    }
    for (const file of Object.keys(requireCache).filter(isProjectFile)) {
      this.#note(file);
      delete requireCache[file];
    }
    this.#imported.clear();
  }

  /** @param {string} file */
  #note(file) {
    if (this.#loaded.has(file) || !isProjectFile(file)) return;
    this.#loaded.add(file);
    const changed = statSync(file, { throwIfNoEntry: false })?.ctimeMs;
    this.hasGenerated ||= changed !== undefined && changed > workerStart;
  }

  /** Vitest compiles each module into a function, which can be called again and keeps its optimised code. */
  #keepCompiledCode() {
    const compile = vm.runInThisContext;
    /** @type {Map<string, { code: string, evaluate: unknown }>} */
    const compiled = new Map();
    vm.runInThisContext = (code, /** @type {any} */ options) => {
      if (!options?.filename || !code.startsWith("'use strict';async (")) return compile(code, options);
      const isTraced = switches.board.observer !== null;
      const key = `${isTraced} ${options.filename}`;
      if (compiled.get(key)?.code !== code) {
        this.#note(options.filename.split("?")[0]);
        const text = isTraced ? code : code.replace(LINE_PROBE, (call) => "0".padEnd(call.length));
        compiled.set(key, { code, evaluate: compile(text, options) });
      }
      return compiled.get(key)?.evaluate;
    };
  }

  /** @param {any} options */
  #keepFetchedCode(options) {
    const { fetchModule } = options;
    const fetched = new Map();
    options.fetchModule = async (/** @type {string} */ id) => {
      if (!fetched.has(id)) fetched.set(id, await fetchModule(id));
      return fetched.get(id);
    };
  }

  /**
   * Testing Library and its like register hooks when they are imported, which happens once. So those calls are replayed.
   * @param {any} owner @param {string} method The method that leaves an import to Node.
   */
  #keepPackages(owner, method) {
    const importNatively = owner[method].bind(owner);
    /** @type {Map<string, { exports: unknown, hooks: [string, unknown[]][] }>} */
    const packages = new Map();
    owner[method] = async (/** @type {string} */ id) => {
      const isFirstInRun = !this.#imported.has(id);
      this.#imported.add(id);
      const known = packages.get(id);
      if (known) {
        for (const [hook, parameters] of isFirstInRun ? known.hooks : []) scope[hook](...parameters);
        return known.exports;
      }
      const file = id.startsWith("file:") ? fileURLToPath(id) : id;
      this.#note(file);
      this.hasNative ||= isProjectFile(file);
      const load = () => this.globals.keeping(() => importNatively(id));
      const imported = await recordingHooks(load);
      packages.set(id, imported);
      return imported.exports;
    };
  }
}

/** @param {string} file */
function isProjectFile(file) {
  return isAbsolute(file) && !/[\\/]node_modules[\\/]/.test(file);
}

/** The hooks that an import under way has registered. @type {[string, unknown[]][] | null} */
let recorded = null;

/** @param {() => Promise<unknown>} load */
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
