// Makes `node --test` list its files. Each process that it starts for one logs how it was started, and ends at once.
"use strict";

const { appendFileSync } = require("node:fs");

const { NODE_TEST_CONTEXT, POLYMUT_LISTING } = process.env;

if (NODE_TEST_CONTEXT && POLYMUT_LISTING) {
  const start = { path: process.argv[1], nodeFlags: process.execArgv, context: NODE_TEST_CONTEXT };
  appendFileSync(POLYMUT_LISTING, `${JSON.stringify(start)}\n`);
  process.exit();
}
