// Records one run of a test file with no mutant: who reaches each mutant, and whether it would have changed a value.

/** @type {Record<string, (left: any, right: any) => unknown>} */
const OPERATIONS = {
  "<": (left, right) => left < right,
  "<=": (left, right) => left <= right,
  ">": (left, right) => left > right,
  ">=": (left, right) => left >= right,
  "+": (left, right) => left + right,
  "-": (left, right) => left - right,
  "*": (left, right) => left * right,
  "/": (left, right) => left / right,
  "%": (left, right) => left % right,
  "**": (left, right) => left ** right,
  "&": (left, right) => left & right,
  "|": (left, right) => left | right,
  "^": (left, right) => left ^ right,
  "<<": (left, right) => left << right,
  ">>": (left, right) => left >> right,
  ">>>": (left, right) => left >>> right,
};

// Tests may spy on these.
const { is } = Object;
const { isFinite: isBounded } = Number;
const { max, min } = Math;

/**
 * @typedef {object} Site
 * @property {number} mutant
 * @property {number} hits
 * @property {number} agreements
 * @property {string | null} owner The test that came by last.
 * @property {(string | null)[]} owners Tests' ids. `null` stands for the file: imports, hooks and concurrent tests.
 * @property {[number, number, number, number] | null} operands The least and the greatest on the left, then on the right.
 */

export class Tracer {
  /** By mutant. @type {Site[]} */
  #sites = [];
  /** In the order of their first hits. @type {Site[]} */
  #reached = [];
  #reachedBeforeOutward = 0;
  /** By probe. @type {boolean[]} */
  #hasRun = [];
  /** @type {string | null} */
  #test = null;

  /** @param {any} test */
  enter(test) {
    let isConcurrent = false;
    for (let task = test; task; task = task.suite) isConcurrent ||= task.concurrent;
    this.#test = isConcurrent || test.mode !== "run" ? null : test.id;
  }

  leave() {
    this.#test = null;
  }

  /** @param {number} mutant */
  reached(mutant) {
    let site = this.#sites[mutant];
    if (site === undefined) {
      site = { mutant, hits: 0, agreements: 0, owner: this.#test, owners: [this.#test], operands: null };
      this.#sites[mutant] = this.#reached[this.#reached.length] = site;
    }
    site.hits++;
    if (site.owner !== this.#test) site.owners[site.owners.length] = site.owner = this.#test;
  }

  /** @param {number} probe */
  ran(probe) {
    this.#hasRun[probe] = true;
  }

  /** @param {number} mutant */
  agreed(mutant) {
    const site = this.#sites[mutant];
    if (site !== undefined) site.agreements++;
  }

  /** @param {number} mutant @param {string} old @param {string} next @param {unknown} left @param {unknown} right */
  operands(mutant, old, next, left, right) {
    const site = this.#sites[mutant];
    // With other operands, applying an operator may run code or throw.
    if (site === undefined || typeof left !== typeof right) return;
    if (typeof left !== "number" && typeof left !== "string") return;
    if (is(OPERATIONS[old](left, right), OPERATIONS[next](left, right))) site.agreements++;
    if (typeof left !== "number" || typeof right !== "number" || !isBounded(left) || !isBounded(right)) return;
    site.operands ??= [left, left, right, right];
    const seen = site.operands;
    seen[0] = min(seen[0], left);
    seen[1] = max(seen[1], left);
    seen[2] = min(seen[2], right);
    seen[3] = max(seen[3], right);
  }

  wentOutward() {
    this.#reachedBeforeOutward = this.#reached.length;
  }

  /** @param {any[]} tasks The file, its suites and its tests. @param {number} loopTurns */
  summary(tasks, loopTurns) {
    const ran = tasks.filter((task) => task.type === "test" && ["pass", "fail"].includes(task.result?.state));
    const places = new Map(ran.map((test, place) => [test.id, place]));
    const site = (/** @type {Site} */ { mutant, hits, agreements, owners, operands }, /** @type {number} */ order) => ({
      mutant,
      tests: owners.every((id) => places.has(id)) ? owners.map((id) => places.get(id)) : null,
      isInfected: agreements < hits,
      operands,
      isExposed: order < this.#reachedBeforeOutward,
    });
    return {
      tests: ran.map((test) => ({ id: test.id, name: titlesOf(test).join(" > ") })),
      sites: this.#reached.map(site),
      steps: Object.keys(this.#hasRun).map(Number),
      // A mutant that is on counts its own hits too.
      ticks: loopTurns + this.#reached.reduce((most, { hits }) => max(most, hits), 0),
    };
  }
}

/** @param {any} task @returns {string[]} */
function titlesOf(task) {
  return [...(task.suite && task.suite !== task.file ? titlesOf(task.suite) : []), task.name];
}
