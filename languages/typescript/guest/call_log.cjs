// Records the calls of the project's functions in a run, as `adapter/call_log.rs` describes.
"use strict";

const { appendFileSync } = require("node:fs");
const { classNameOf, textOf } = require("./value_text.cjs");

const MAX_CALLS = 100;
// The markers of `instrument/call_markers.rs`. Each has the key of its function.
const CALL = /__pm\.call\(\s*(\w+)[^()]*\)/g;
const RESULT = /__pm\.result(?=\(\s*(\w+))/g;
const END = /__pm\.end\((\w+)\)/g;

/** @typedef {{ log: string, key: number }} CallRequest */

/** @type {CallRequest | null} */
let request = null;
let depth = 0;
/** The running calls below this depth are, or have made, a call of the watched function. */
let wantedDepth = 0;
/** How many more calls may be recorded at depth 0, and below it. */
let room = [0, 0];

/** Starts a run, which records calls if there is a request. @param {CallRequest | null} next */
function beginRun(next) {
  [request, room] = [next, [0, 0]];
}

function isRecording() {
  return request !== null;
}

/** Attributes the calls from now on to a test, or with `null` to none. @param {string | null} id */
function enterTest(id) {
  if (!request) return;
  appendFileSync(request.log, `test\t${id ?? ""}\n`);
  [depth, wantedDepth, room] = [0, 0, id === null ? [0, 0] : [MAX_CALLS, MAX_CALLS]];
}

/** One running call. */
class Call {
  #ending = "ends";
  /** @type {unknown} */
  #result;

  /** @param {number} key @param {string} name @param {number} isMethod @param {unknown[]} parameters */
  constructor(key, name, isMethod, ...parameters) {
    this.name = name;
    this.isMethod = isMethod;
    this.depth = depth++;
    this.isWatched = key === request?.key;
    while (parameters.length > 0 && parameters.at(-1) === undefined) parameters.pop();
    // `__pm` stands in for a parameter that is destructured.
    const line = (/** @type {unknown} */ it) =>
      `argument\t${it === Reflect.get(globalThis, "__pm") ? "…" : textOf(it)}`;
    this.lines = this.depth === 0 && room[0] > 0 ? parameters.map(line) : [];
    this.objects = this.lines.length > 0 ? parameters.filter((it) => typeof it === "object" && it !== null) : [];
    if (this.isWatched) wantedDepth = depth;
  }

  /** @param {number} _key @param {unknown} value */
  result(_key, value) {
    [this.#ending, this.#result] = [value === undefined ? "ends" : "returns", value];
    return value;
  }

  /** @param {unknown} error */
  threw(error) {
    [this.#ending, this.#result] = ["throws", error];
    return error;
  }

  /** @param {() => object} self Returns `this`, which a constructor that has thrown may not have. */
  end(self) {
    const [isWanted, level] = [this.depth === 0 || this.depth < wantedDepth, Math.min(this.depth, 1)];
    // A later call is still running. It may be no part of this one, and then its result is not recorded.
    if (depth > this.depth + 1 && this.#ending !== "throws") this.#ending = "outputs";
    [depth, wantedDepth] = [Math.min(depth, this.depth), Math.min(wantedDepth, this.depth)];
    if (!request || !isWanted || room[level] === 0) return;
    room[level]--;
    if (this.name === "constructor") {
      if (this.#ending === "ends") [this.name, this.#ending, this.#result] = [classNameOf(self()), "returns", self()];
    } else if (this.isMethod && (this.depth === 0 || this.isWatched)) {
      this.objects.unshift(self());
    }
    this.lines.push(...this.objects.map((it) => `object\t${textOf(it)}`));
    this.lines.push([this.#ending, this.depth, Number(this.isWatched), this.name, textOf(this.#result)].join("\t"));
    appendFileSync(request.log, `${this.lines.join("\n")}\n`);
  }
}

/** Returns code in which each marked function records its calls, if the run asks for that. @param {string} code */
function withRecording(code) {
  if (!request) return code;
  // A bundler may have removed the last marker of a function as unreachable.
  /** @type {Record<string, number>} */
  const unended = {};
  for (const [, key] of code.matchAll(CALL)) unended[key] = (unended[key] ?? 0) + 1;
  for (const [, key] of code.matchAll(END)) unended[key] = (unended[key] ?? 0) - 1;
  const where = (/** @type {(marker: string) => string} */ change) => {
    return (/** @type {string} */ marker, /** @type {string} */ key) => (unended[key] === 0 ? change(marker) : marker);
  };
  const begin = where((marker) => `const __pmCall=new __pm.Call${marker.slice("__pm.call".length)};try{`);
  const result = where(() => "__pmCall.result");
  const end = where(() => "}catch(__pmError){throw __pmCall.threw(__pmError)}finally{__pmCall.end(()=>this)}");
  return code.replace(CALL, begin).replace(RESULT, result).replace(END, end);
}

/** Returns code without the markers. Every line keeps its number. @param {string} code */
function withoutCallMarkers(code) {
  const blank = (/** @type {string} */ marker) => `0${marker.replace(/[^\n]/g, "")}`;
  return code.replace(CALL, blank).replace(RESULT, "").replace(END, blank);
}

module.exports = { beginRun, Call, enterTest, isRecording, withoutCallMarkers, withRecording };
