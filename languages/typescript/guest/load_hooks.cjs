// Lets the guest change a tool's CommonJS modules just after Node has loaded them.
"use strict";

const Module = require("node:module");

/**
 * Calls a listener with each module whose path matches, before the module that requires it gets its exports.
 * @param {RegExp} path It is tested against the path with forward slashes.
 * @param {(module: NodeJS.Module) => void} listener
 */
function afterLoad(path, listener) {
  const prototype = /** @type {any} */ (Module.prototype);
  const { load } = prototype;
  prototype.load = function (/** @type {string} */ file, /** @type {unknown[]} */ ...others) {
    const result = load.call(this, file, ...others);
    if (path.test(file.replaceAll("\\", "/"))) listener(this);
    return result;
  };
}

module.exports = { afterLoad };
