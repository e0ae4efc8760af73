// Describes a value by its content, without running a getter, a proxy's trap or other code of the project.
"use strict";

const { inspect, types } = require("node:util");

const MAX_PARTS = 120;
const MAX_DEPTH = 4;
const MAX_TEXT_LENGTH = 1000;
const LEFT_OUT = "…";

/** Returns a stored property of an object or of its prototypes. @param {any} value @param {string} key @returns {any} */
function storedProperty(value, key) {
  if (value === null || value === undefined || types.isProxy(value)) return undefined;
  return Object.getOwnPropertyDescriptor(value, key)?.value ?? storedProperty(Object.getPrototypeOf(value), key);
}

/** Returns the name of an object's class, or an empty string. @param {unknown} value @returns {string} */
function classNameOf(value) {
  const name = storedProperty(storedProperty(value, "constructor"), "name");
  return typeof name === "string" ? name : "";
}

/** Describes one value, up to a number of parts. */
class Describer {
  #partsLeft = MAX_PARTS;

  /** @param {any} value @param {number} depth @returns {string} */
  describe(value, depth) {
    this.#partsLeft--;
    if (typeof value === "string") {
      return JSON.stringify(value.slice(0, MAX_TEXT_LENGTH)) + (value.length > MAX_TEXT_LENGTH ? LEFT_OUT : "");
    }
    if (types.isProxy(value)) return LEFT_OUT;
    if (typeof value === "function") return `function${LEFT_OUT}`;
    if (typeof value !== "object" || value === null || types.isDate(value) || types.isRegExp(value)) {
      return inspect(value, { customInspect: false });
    }
    if (depth >= MAX_DEPTH) return LEFT_OUT;
    const name = classNameOf(value);
    const plain = (/** @type {unknown} */ item) => this.describe(item, depth + 1);
    if (types.isNativeError(value)) return `${name}(${plain(storedProperty(value, "message"))})`;
    if (Array.isArray(value) || types.isTypedArray(value)) return `[${this.#joined(value, plain)}]`;
    if (types.isSet(value)) return `Set {${this.#joined(Set.prototype.values.call(value), plain)}}`;
    if (types.isMap(value)) {
      return `Map {${this.#joined(Map.prototype.entries.call(value), (entry) => entry.map(plain).join(" => "))}}`;
    }
    const field = (/** @type {string} */ key) => {
      const property = Object.getOwnPropertyDescriptor(value, key);
      return `${key}: ${property && "value" in property ? plain(property.value) : LEFT_OUT}`;
    };
    const fields = this.#joined(Object.keys(value).sort(), field);
    // An object of a class that shows no field has private or native ones.
    return name === "Object" || name === "" ? `{${fields}}` : `${name} {${fields || LEFT_OUT}}`;
  }

  /** @param {Iterable<any>} items @param {(item: any) => string} describe */
  #joined(items, describe) {
    const texts = [];
    for (const item of items) {
      texts.push(this.#partsLeft > 0 ? describe(item) : LEFT_OUT);
      if (this.#partsLeft <= 0 && texts.at(-1) === LEFT_OUT) break;
    }
    return texts.join(", ");
  }
}

/** Returns a description on one line, with `…` for each part that is left out. @param {unknown} value */
function textOf(value) {
  try {
    return new Describer().describe(value, 0).replace(/[\t\r\n]/g, " ");
  } catch {
    return LEFT_OUT;
  }
}

module.exports = { classNameOf, textOf };
