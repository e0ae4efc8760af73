// Lets ts-jest and ts-node compile instrumented sources, which do not pass their type check. It also logs what they
// would have checked, so that `runner_types.mjs` can do the same for each mutant.
"use strict";

const { appendFileSync } = require("node:fs");
const { dirname, resolve } = require("node:path");
const { isProjectFile, nearestCaller } = require("./callers.cjs");
const { afterLoad } = require("./load_hooks.cjs");

const TOOL = /[\\/]node_modules[\\/](ts-jest|ts-node)[\\/]/;
/** The errors about the configuration that ts-node always ignores. */
const IGNORED_BY_TS_NODE = [6059, 18002, 18003];

/** @typedef {{ ignoreCodes: number[], throws: boolean }} Policy Which errors fail a test run. */

/** The policy of the ts-jest configuration that is compiling a file. @type {Policy | undefined} */
let policyOfTsJest;

/** @returns {Policy} */
function policyOfTsNode() {
  const { ignoreDiagnostics = [], logError } =
    Reflect.get(process, Symbol.for("ts-node.register.instance"))?.options ?? {};
  return { ignoreCodes: [...IGNORED_BY_TS_NODE, ...ignoreDiagnostics].map(Number), throws: !logError };
}

/**
 * Returns a language service that finds no type errors, and logs each file that it is asked about.
 * @param {NodeJS.Module} compiler @param {(host: any) => any} create @param {any} host
 * @param {() => Policy | undefined} policy @param {string | undefined} log
 */
function uncheckedService(compiler, create, host, policy, log) {
  const settings = host.getCompilationSettings.bind(host);
  host.getCompilationSettings = () => ({ ...settings(), noEmitOnError: false });
  const [roots, folder] = [host.getScriptFileNames(), host.getCurrentDirectory()];
  /** The number of each program that has been logged, by its description. @type {Map<string, string>} */
  const programs = new Map();
  const service = create(host);
  service.getSemanticDiagnostics = (/** @type {string} */ file) => {
    const { ignoreCodes, throws } = policy() ?? { ignoreCodes: [], throws: true };
    if (!log || !throws || !isProjectFile(resolve(file))) return [];
    const key = JSON.stringify({ options: settings(), ignoreCodes });
    if (!programs.has(key)) {
      const program = { ...JSON.parse(key), compiler: dirname(dirname(compiler.filename)), folder, roots };
      const id = require("node:crypto").createHash("sha1").update(JSON.stringify(program)).digest("hex");
      programs.set(key, id);
      appendFileSync(log, `${JSON.stringify({ id, program })}\n`);
    }
    appendFileSync(log, `${JSON.stringify({ id: programs.get(key), file: resolve(file) })}\n`);
    return [];
  };
  return service;
}

/** Takes effect on the tools that load from now on. @param {string | undefined} log See `instrument/probe_log.rs`. */
function skipTypeChecks(log) {
  afterLoad(/\/typescript\/lib\/typescript\.js$|\/ts-jest\/dist\/.*\/config-set\.js$/, (module) => {
    const { exports } = module;
    if (exports.ConfigSet) {
      const { shouldReportDiagnostics } = exports.ConfigSet.prototype;
      exports.ConfigSet.prototype.shouldReportDiagnostics = function (/** @type {string} */ file) {
        policyOfTsJest = this._diagnostics;
        return shouldReportDiagnostics.call(this, file);
      };
      return;
    }
    const createLanguageService = (/** @type {any} */ host, /** @type {unknown[]} */ ...others) => {
      const tool = TOOL.exec(nearestCaller())?.[1];
      const create = (/** @type {any} */ given) => exports.createLanguageService(given, ...others);
      const policy = tool === "ts-node" ? policyOfTsNode : () => policyOfTsJest;
      return tool ? uncheckedService(module, create, host, policy, log) : create(host);
    };
    // The compiler's exports cannot be assigned to.
    module.exports = new Proxy(exports, {
      get: (_, name) => (name === "createLanguageService" ? createLanguageService : exports[name]),
    });
  });
}

module.exports = { skipTypeChecks };
