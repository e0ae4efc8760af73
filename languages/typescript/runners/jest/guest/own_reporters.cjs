// Keeps the reporters that a project has written itself, which polymut's `--reporters` would replace. They can fail a run.
// Those that its configuration names from a package only publish results, which is not wanted for mutants.
"use strict";

const { isProjectFile } = require("../../../guest/callers.cjs");
const { afterLoad } = require("../../../guest/load_hooks.cjs");

afterLoad(/\/node_modules\/jest-config\/build\/index\.js$/, ({ exports }) => {
  const { readConfigs } = exports;
  exports.readConfigs = (/** @type {any} */ argv, /** @type {unknown[]} */ ...others) => {
    /** @type {string[]} */
    const added = argv.reporters ?? [];
    // A Jest that a test starts is left as it is.
    if (!added.some((file) => /polymut.*reporter\.cjs$/.test(file))) return readConfigs(argv, ...others);
    const read = readConfigs({ ...argv, reporters: undefined }, ...others);
    // Jest 24 and earlier read their configuration synchronously.
    return read.then ? read.then((/** @type {any} */ it) => withReporters(it, added)) : withReporters(read, added);
  };
});

/** Returns a configuration with the project's own reporters and these. @param {any} read @param {string[]} added */
function withReporters(read, added) {
  const own = (read.globalConfig.reporters ?? []).filter((/** @type {any[]} */ [file]) => isProjectFile(file));
  const reporters = [...own, ...added.map((file) => [file, {}])];
  return { ...read, globalConfig: Object.freeze({ ...read.globalConfig, reporters }) };
}
