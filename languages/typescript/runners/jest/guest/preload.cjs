// Prepares Jest for instrumented code. Node preloads this file into every process of the suite.
// Where the host asks for a worker, it also replaces Jest's run of all test files with `worker.mjs`.
"use strict";

const { afterLoad } = require("../../../guest/load_hooks.cjs");
const { environment } = require("../../../guest/markers.cjs");
const { interceptModules } = require("./modules.cjs");

afterLoad(/\/node_modules\/jest-runtime\/build\/index\.js$/, interceptModules);

afterLoad(/\/node_modules\/jest-runner\/build\/index\.js$/, ({ exports }) => {
  if (!environment.POLYMUT_SERVE) return;
  delete environment.POLYMUT_SERVE;
  const Runner = exports.default ?? exports;
  const { runTests } = Runner.prototype;
  Runner.prototype.runTests = async function (/** @type {any[]} */ tests, /** @type {any[]} */ ...others) {
    Runner.prototype.runTests = runTests;
    const { serve } = await import("./worker.mjs");
    await serve({ Runner, globalConfig: this._globalConfig, context: this._context, tests, others });
  };
});
