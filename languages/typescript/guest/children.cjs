// Makes the Node processes that tests start part of the run: they get its mutants, and their probes count for its tests.
"use strict";

const childProcess = require("node:child_process");
const { appendFileSync, readFileSync, rmSync, statSync } = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { threadId } = require("node:worker_threads");
const markers = require("./markers.cjs");
const switches = require("./switches.cjs");
const { Tracer } = require("./tracer.cjs");

const { apply } = Reflect;
const { NODE_OPTIONS = "", POLYMUT_PROBE_LOG: outsideLog } = markers.environment;
/** The option that defines the switches, which the host has put first. */
const PRELOAD = /^--require "(\\.|[^"\\])*"/.exec(NODE_OPTIONS)?.[0] ?? "";

/**
 * @typedef {object} ChildLog The file to which a process and its own children append their probes in a traced run.
 * @property {string} path
 * @property {number} read How much of it has been read.
 * @property {boolean} isInUse Whether the process is alive.
 * @property {boolean} [hasOutlivedRun] Whether it was still alive at the end of a run.
 */

/** The processes that the tests in this worker start. */
class ChildProcesses {
  /** Whether the present run has started any. */
  hasStarted = false;
  /** Those of the present run that are still alive. @type {Set<unknown>} */
  #alive = new Set();
  /** The logs of the present run's processes, and of those that have outlived an earlier run. @type {ChildLog[]} */
  #logs = [];
  #logCount = 0;

  constructor() {
    const owner = /** @type {any} */ (childProcess);
    const { prototype } = owner.ChildProcess;
    prototype.spawn = new Proxy(prototype.spawn, {
      apply: (spawn, child, [options]) => {
        const own = options.envPairs.map((/** @type {string} */ pair) => pair.split(/=(.*)/s, 2));
        const log = this.#newLog(true);
        const variables = Object.entries(this.#withVariables(Object.fromEntries(own), log));
        this.#alive.add(child);
        child.once("exit", () => {
          this.#alive.delete(child);
          if (log) log.isInUse = false;
        });
        return apply(spawn, child, [Object.assign(options, { envPairs: variables.map((pair) => pair.join("=")) })]);
      },
    });
    for (const name of ["execFileSync", "execSync", "spawnSync"]) {
      owner[name] = new Proxy(owner[name], {
        apply: (run, self, [command, ...others]) => {
          const [list, options = {}] = [others.filter(Array.isArray), others.find((it) => it && !Array.isArray(it))];
          const env = this.#withVariables(options.env ?? markers.environment, this.#newLog(false));
          return apply(run, self, [command, ...list, { ...options, env }]);
        },
      });
    }
    syncBuiltinESMExports();
  }

  /** Returns whether one of the present run's processes is still alive. */
  hasLiveProcess() {
    return this.#alive.size > 0;
  }

  /** Prepares for a new run. */
  begin() {
    this.hasStarted = false;
    this.#alive.clear();
  }

  /** Tells the tracer what the processes have reached since the last call. @param {Tracer} tracer */
  reportTo(tracer) {
    if (!outsideLog) return;
    for (const log of this.#logs) {
      if ((statSync(log.path, { throwIfNoEntry: false })?.size ?? 0) <= log.read) continue;
      const bytes = readFileSync(log.path);
      const end = bytes.lastIndexOf("\n") + 1;
      for (const line of bytes.toString("utf8", log.read, end).split("\n").filter(Boolean)) {
        if (/^\d+$/.test(line)) tracer.onReached(Number(line));
        else appendFileSync(outsideLog, `${line}\n`);
      }
      log.read = end;
    }
  }

  /** Ends a traced run. A process that outlives it would serve later runs with no mutant. @param {Tracer} tracer */
  endTrace(tracer) {
    this.reportTo(tracer);
    for (const log of this.#logs) {
      log.hasOutlivedRun ||= log.isInUse;
      if (!outsideLog || log.read === 0) continue;
      if (log.hasOutlivedRun) appendFileSync(outsideLog, readFileSync(log.path));
      if (!log.isInUse) rmSync(log.path);
    }
    this.#logs = this.#logs.filter((log) => log.isInUse);
  }

  /** Returns the log for a new process, or null if the run is not traced. @param {boolean} isInUse */
  #newLog(isInUse) {
    if (!(switches.state.observer instanceof Tracer)) return null;
    const log = { path: `${outsideLog}.${process.pid}.${threadId}.${this.#logCount++}`, read: 0, isInUse };
    this.#logs.push(log);
    return log;
  }

  /**
   * Returns a new process's variables with those of the present run.
   * @param {NodeJS.ProcessEnv} own @param {ChildLog | null} log
   */
  #withVariables({ POLYMUT_PROBE_LOG: _, NODE_OPTIONS: options = "", ...own }, log) {
    this.hasStarted = true;
    return {
      ...own,
      NODE_OPTIONS: options.includes(PRELOAD) ? options : `${PRELOAD} ${options}`,
      ...(log ? { POLYMUT_PROBE_LOG: log.path } : { POLYMUT_MUTANTS: `[${switches.state.mutants}]` }),
    };
  }
}

module.exports = { ChildProcesses };
