// Lets the TypeScript compiler build instrumented sources, which do not pass its type check. Node preloads this file
// into every process of such a build. It also logs what the compiler reads, so that `type_check.mjs` can do the same.
"use strict";

const fs = require("node:fs");
const { resolve } = require("node:path");
const { isProjectFile, nearestCaller } = require("./callers.cjs");

const COMPILER = /^(.*[\\/]typescript)[\\/]lib[\\/]\w+\.js$/;
const log = process.env.POLYMUT_COMPILER_LOG ?? "";

fs.readFileSync = new Proxy(fs.readFileSync, {
  apply: (read, self, parameters) => {
    const content = Reflect.apply(read, self, parameters);
    const [path] = parameters;
    const file = typeof path === "string" && /\.([cm]?[jt]sx?|json)$/.test(path) ? resolve(path) : "";
    const compiler = isProjectFile(file) && COMPILER.exec(nearestCaller())?.[1];
    if (!compiler) return content;
    fs.appendFileSync(log, `${JSON.stringify({ compiler, file })}\n`);
    if (/\.(json|d\.[cm]?ts)$/.test(file)) return content;
    const text = String(content).replace(/^\uFEFF?(#!.*\n)?/, "$&// @ts-nocheck\n");
    return typeof content === "string" ? text : Buffer.from(text);
  },
});
