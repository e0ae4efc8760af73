// Prints each mutant whose switch behaves differently from the program with only that edit.
// Its arguments are esbuild's folder and a JSON file of programs.

const { readFileSync } = require("node:fs");
const { specialise } = require("../../guest/specialise.cjs");
const { begin } = require("../../guest/switches.cjs");
const { transform } = require(process.argv[2]);

const MAX_EVENTS = 300;

/** @param {string} text */
async function compile(text) {
  const { code } = await transform(text, { loader: "ts" }).catch((/** @type {Error} */ error) => {
    console.log(`${error.message}\n${text}`);
    return { code: "" };
  });
  return code;
}

/** Returns all that a program logs, returns or throws, as text. @param {string} code @param {number} mutant */
function behaviour(code, mutant) {
  const program = new Function("log", "o", "none", "a", "b", "c", `${code}\nreturn [main(), a, b, c, o.n, o.spare];`);
  /** @type {unknown[]} */
  const events = [];
  const log = (/** @type {unknown} */ value) => {
    if (events.push(typeof value, value) > MAX_EVENTS) throw new RangeError("endless");
    return value;
  };
  /** @type {any} */
  const object = {
    n: 3,
    spare: 1,
    get(/** @type {unknown} */ value) {
      return this.n + log(value);
    },
  };
  object.self = object;
  begin(mutant < 0 ? [] : [mutant]);
  try {
    events.push(program(log, object, undefined, 2, 5, 0));
  } catch (error) {
    events.push(error instanceof Error ? error.name : error);
  }
  return events.join();
}

/** @param {{ switched: string, variants: [number, string][] }} program The variant of mutant -1 is the original. */
async function compare({ switched, variants }) {
  const [all, ...each] = await Promise.all([switched, ...variants.map(([, text]) => text)].map(compile));
  variants.forEach(([mutant, text], place) => {
    const [expected, specialised] = [behaviour(each[place], -1), specialise(all, [mutant])];
    const isSame = [all, specialised].every((code) => behaviour(code, mutant) === expected);
    const hasProbes = /__pm\.(left|line|condition|returned)/.test(specialised);
    if (!isSame || hasProbes) console.log(`mutant ${mutant}:\n${text}\n${switched}\n${specialised}`);
  });
}

void Promise.all(JSON.parse(readFileSync(process.argv[3], "utf8")).map(compare));
