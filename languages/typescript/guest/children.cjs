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
const { kill } = process;
const { NODE_OPTIONS = "", POLYMUT_PROBE_LOG: outsideLog } = markers.environment;
/** The option that defines the switches, which the host has put first. */
const PRELOAD = /^--require "(\\.|[^"\\])*"/.exec(NODE_OPTIONS)?.[0] ?? "";

/**
 * @typedef {object} ChildLog The file to which a process and its own children append their probes in a traced run.
 * @property {string} path
 * @property {number} read How much of it has been read.
 * @property {number[]} writers The ids of the processes that have opened it.
 */

/** Returns whether a process exists. @param {number} id */
function isAlive(id) {
  try {
    return apply(kill, process, [id, 0]);
  } catch {
    return false;
  }
}

/** The processes that the tests in this worker start. */
class ChildProcesses {
  /** Whether the present run has started any. */
  hasStarted = false;
  /** Those of the present run that are still alive. @type {Set<unknown>} */
  #alive = new Set();
  /** The logs of the present run's processes. @type {ChildLog[]} */
  #logs = [];
  #logCount = 0;

  constructor() {
    const owner = /** @type {any} */ (childProcess);
    const { prototype } = owner.ChildProcess;
    prototype.spawn = new Proxy(prototype.spawn, {
      apply: (spawn, child, [options]) => {
        const own = options.envPairs.map((/** @type {string} */ pair) => pair.split(/=(.*)/s, 2));
        const variables = Object.entries(this.#withVariables(Object.fromEntries(own)));
        this.#alive.add(child.once("exit", () => this.#alive.delete(child)));
        return apply(spawn, child, [Object.assign(options, { envPairs: variables.map((pair) => pair.join("=")) })]);
      },
    });
    for (const name of ["execFileSync", "execSync", "spawnSync"]) {
      owner[name] = new Proxy(owner[name], {
        apply: (run, self, [command, ...others]) => {
          const [list, options = {}] = [others.filter(Array.isArray), others.find((it) => it && !Array.isArray(it))];
          const env = this.#withVariables(options.env ?? markers.environment);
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
        else if (/^pid \d+$/.test(line)) log.writers.push(Number(line.slice(4)));
        else appendFileSync(outsideLog, `${line}\n`);
      }
      log.read = end;
    }
  }

  /**
   * Ends a traced run. A process that outlives it would serve later runs with no mutant, so its log is left for the host.
   * @param {Tracer} tracer
   */
  endTrace(tracer) {
    this.reportTo(tracer);
    for (const { path, read, writers } of this.#logs.splice(0)) {
      if (read > 0 && !writers.some(isAlive)) rmSync(path);
    }
  }

  /** Returns the path of a new log. */
  #addLog() {
    const path = `${outsideLog}.${process.pid}.${threadId}.${this.#logCount++}`;
    this.#logs.push({ path, read: 0, writers: [] });
    return path;
  }

  /** Returns a new process's variables with those of the present run. @param {NodeJS.ProcessEnv} own */
  #withVariables({ POLYMUT_PROBE_LOG: _, NODE_OPTIONS: options = "", ...own }) {
    this.hasStarted = true;
    const isTraced = switches.state.observer instanceof Tracer;
    return {
      ...own,
      NODE_OPTIONS: options.includes(PRELOAD) ? options : `${PRELOAD} ${options}`,
      ...(isTraced ? { POLYMUT_PROBE_LOG: this.#addLog() } : { POLYMUT_MUTANTS: `[${switches.state.mutants}]` }),
    };
  }
}

module.exports = { ChildProcesses };
