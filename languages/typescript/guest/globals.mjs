// Restores the state outside the module graph: globals, built-in objects, the process and the DOM.

import { createRequire } from "node:module";
import markers from "./markers.cjs";

const { defineProperty, deleteProperty, getOwnPropertyDescriptor, ownKeys } = Reflect;
const { is } = Object;
const scope = /** @type {any} */ (globalThis);

const CLASSES = [Object, Function, Array, String, Number, Symbol, Date, RegExp, Error, Promise, Map, Set];
const OBJECTS = [globalThis, process, markers.environment, console, JSON, Math, Reflect, Intl, performance];
/** The objects that tests can reach without an import. */
export const GLOBAL_OBJECTS = [...OBJECTS, ...CLASSES, ...CLASSES.map((each) => each.prototype)];

/** Returns those of Node's own modules that tests often replace functions of. @returns {object[]} */
export function coreModules() {
  const names = "child_process crypto dns fs fs/promises http https net os path timers timers/promises util";
  return names.split(" ").map((name) => createRequire(import.meta.url)(`node:${name}`));
}

/** @typedef {Map<string | symbol, PropertyDescriptor & { assigned?: unknown }>} Properties */

/** A snapshot of the global state, taken when it is constructed. */
export class GlobalState {
  #watched;
  #properties;
  #listeners = processListeners();
  #workingDirectory = process.cwd();
  #dom = scope.document && {
    document: scope.document,
    url: scope.location?.href,
    html: scope.document.documentElement.cloneNode(true),
  };
  /** @type {unknown[]} */
  #equalityTesters = scope[Symbol.for("$$jest-matchers-object")]?.customEqualityTesters ?? [];

  /** @param {object[]} watched The objects whose properties are restored. */
  constructor(watched = GLOBAL_OBJECTS) {
    this.#watched = watched;
    this.#properties = watched.map(propertiesOf);
  }

  /**
   * Returns a function that adds to the snapshot all changes that are made until it is called.
   * Node evaluates a package only once, so its polyfills must stay.
   */
  beginLastingChanges() {
    const [before, listeners] = [this.#watched.map(propertiesOf), processListeners()];
    return () => {
      this.#watched.map(propertiesOf).forEach((now, index) => {
        for (const [key, property] of now) {
          if (!isSame(property, before[index].get(key))) this.#properties[index].set(key, property);
        }
      });
      this.#listeners.push(...without(processListeners(), listeners));
    };
  }

  /** Runs `work`, and adds its changes to the snapshot. @template T @param {() => Promise<T>} work */
  async keepChangesOf(work) {
    const keep = this.beginLastingChanges();
    try {
      return await work();
    } finally {
      keep();
    }
  }

  /** Restores the snapshot, and returns whether all of it could be restored. */
  restore() {
    const wasRestored = this.#watched.map((object, index) => restoreProperties(object, this.#properties[index]));
    for (const { event, listener } of without(processListeners(), this.#listeners)) process.off(event, listener);
    if (process.cwd() !== this.#workingDirectory) process.chdir(this.#workingDirectory);
    process.exitCode = undefined;
    this.#equalityTesters.length = 0;
    if (this.#dom) restoreDom(this.#dom);
    return wasRestored.every(Boolean);
  }
}

/** Returns the keys to watch. Those of `process` that start with `_` are Node's internals. @param {object} object */
function keysOf(object) {
  return ownKeys(object).filter((key) => object !== process || typeof key !== "string" || key[0] !== "_");
}

/** @param {any} object @returns {Properties} */
function propertiesOf(object) {
  /** @type {Properties} */
  const properties = new Map();
  for (const key of keysOf(object)) {
    const property = /** @type {PropertyDescriptor} */ (getOwnPropertyDescriptor(object, key));
    // Vitest copies a window's properties as accessors, whose descriptors do not show an assignment.
    const isMirrored = object === globalThis && property.set && String(property.set).includes("overrideObject");
    properties.set(key, isMirrored ? { ...property, assigned: object[key] } : property);
  }
  return properties;
}

/** @param {PropertyDescriptor | undefined} one @param {PropertyDescriptor | undefined} other */
function isSame(one, other) {
  return one && other && is(one.value, other.value) && one.get === other.get && one.set === other.set;
}

/** @param {any} object @param {Properties} properties */
function restoreProperties(object, properties) {
  let isRestored = true;
  for (const key of keysOf(object)) {
    if (properties.has(key) || deleteProperty(object, key)) continue;
    // A stub of a browser function holds no state, and Node creates its own globals on first use.
    isRestored &&= typeof object[key] === "function" || /^Symbol\((undici|nodejs)\./.test(String(key));
  }
  for (const [key, property] of properties) {
    if (!isSame(getOwnPropertyDescriptor(object, key), property) && !defineProperty(object, key, property)) {
      isRestored = false;
    }
    if ("assigned" in property && !is(object[key], property.assigned)) object[key] = property.assigned;
  }
  return isRestored;
}

/** @typedef {{ event: any, listener: any }} Listener */

/** @returns {Listener[]} */
function processListeners() {
  const emitter = /** @type {import("node:events").EventEmitter} */ (process);
  return emitter.eventNames().flatMap((event) => emitter.listeners(event).map((listener) => ({ event, listener })));
}

/** @param {Listener[]} listeners @param {Listener[]} others */
function without(listeners, others) {
  return listeners.filter(
    (one) => !others.some((other) => one.event === other.event && one.listener === other.listener),
  );
}

/** @param {{ document: any, url: string, html: any }} dom */
function restoreDom({ document, url, html }) {
  // Packages keep references to these elements, so they are reset in place.
  const pairs = [
    [document.documentElement, html],
    [document.head, html.querySelector("head")],
    [document.body, html.querySelector("body")],
  ];
  for (const [element, original] of pairs) {
    for (const name of element.getAttributeNames()) element.removeAttribute(name);
    for (const name of original.getAttributeNames()) element.setAttribute(name, original.getAttribute(name));
    if (original !== html) element.replaceChildren(...original.cloneNode(true).childNodes);
  }
  scope.localStorage?.clear?.();
  scope.sessionStorage?.clear?.();
  scope.jsdom?.cookieJar?.removeAllCookiesSync();
  if (scope.location?.href !== url) scope.history.replaceState(null, "", url);
}
