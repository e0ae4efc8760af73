// Makes the Node processes that tests start part of the run: they get its mutants, and their probes count for its tests.
"use strict";

const childProcess = require("node:child_process");
const { appendFileSync, existsSync, readFileSync, rmSync } = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { threadId } = require("node:worker_threads");
const markers = require("./markers.cjs");
const switches = require("./switches.cjs");
const { Tracer } = require("./tracer.cjs");

const { apply } = Reflect;
const { NODE_OPTIONS = "", POLYMUT_PROBE_LOG: outsideLog } = markers.environment;
/** The option that defines the switches, which the host has put first. */
const PRELOAD = /^--require "(\\.|[^"\\])*"/.exec(NODE_OPTIONS)?.[0] ?? "";

/** The processes that the tests in this worker start. */
class ChildProcesses {
  /** Whether the present run has started any. */
  hasStarted = false;
  /** Those of the present run that are still alive. @type {Set<unknown>} */
  #alive = new Set();
  /** The file to which they append their probes in a traced run, and how much of it has been read. */
  #log = { path: `${outsideLog}.${process.pid}.${threadId}`, read: 0 };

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
    if (!this.hasStarted || !outsideLog || !existsSync(this.#log.path)) return;
    const text = readFileSync(this.#log.path, "utf8");
    const end = text.lastIndexOf("\n") + 1;
    for (const line of text.slice(this.#log.read, end).split("\n").filter(Boolean)) {
      if (/^\d+$/.test(line)) tracer.onReached(Number(line));
      else appendFileSync(outsideLog, `${line}\n`);
    }
    this.#log.read = end;
  }

  /** Ends a traced run. A process that outlives it would serve later runs with no mutant. @param {Tracer} tracer */
  endTrace(tracer) {
    this.reportTo(tracer);
    if (!outsideLog || this.#log.read === 0) return;
    if (this.hasLiveProcess()) appendFileSync(outsideLog, readFileSync(this.#log.path));
    rmSync(this.#log.path);
    this.#log.read = 0;
  }

  /** Returns a new process's variables with those of the present run. @param {NodeJS.ProcessEnv} own */
  #withVariables({ POLYMUT_PROBE_LOG: _, NODE_OPTIONS: options = "", ...own }) {
    this.hasStarted = true;
    const isTraced = switches.state.observer instanceof Tracer;
    return {
      ...own,
      NODE_OPTIONS: options.includes(PRELOAD) ? options : `${PRELOAD} ${options}`,
      ...(isTraced ? { POLYMUT_PROBE_LOG: this.#log.path } : { POLYMUT_MUTANTS: `[${switches.state.mutants}]` }),
    };
  }
}

module.exports = { ChildProcesses };
