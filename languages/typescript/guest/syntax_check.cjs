// Prints the syntax error that an edit has caused, if any. Its arguments are the original file and an edited copy.
// It asks the project's own parsers, and believes a rejection only from one that accepts the original.
"use strict";

const { spawnSync } = require("node:child_process");
const { readFileSync, realpathSync } = require("node:fs");
const { createRequire } = require("node:module");
const { extname } = require("node:path");

const [file, edited] = process.argv.slice(2);
const isTyped = /\.[cm]?tsx?$/.test(file);
const hasJsx = !isTyped || extname(file) === ".tsx";

/** Loads the last of these packages, each of which depends on the next. @param {string[]} names @returns {any} */
function load(...names) {
  const from = names.reduce((importer, name) => realpathSync(createRequire(importer).resolve(name)), file);
  return require(from);
}

/** Node knows no types and no JSX. @param {string} type @returns {(text: string) => void} */
function parsedByNode(type) {
  return (input) => {
    const { status, stderr } = spawnSync(process.execPath, ["--check", `--input-type=${type}`], { input });
    if (status === 1) throw new Error(/^SyntaxError.*/m.exec(String(stderr))?.[0] ?? "SyntaxError");
  };
}

/** @param {string[]} names @returns {(text: string) => void} */
function parsedByEsbuild(...names) {
  return (text) => load(...names).transformSync(text, { loader: `${isTyped ? "ts" : "js"}${hasJsx ? "x" : ""}` });
}

/** @param {string[]} names @returns {(text: string) => void} */
function parsedByBabel(...names) {
  const plugins = ["decorators", ...(isTyped ? ["typescript"] : []), ...(hasJsx ? ["jsx"] : [])];
  return (text) => load(...names).parse(text, { sourceType: "unambiguous", plugins });
}

/** @param {string} text */
function parsedByOxc(text) {
  const [error] = load("vitest/package.json", "vite", "rolldown/utils").parseSync(file, text).errors;
  if (error) throw error;
}

/** @param {string} text */
function parsedByTypeScript(text) {
  const ts = load("typescript");
  const options = { fileName: file, reportDiagnostics: true, compilerOptions: { jsx: "preserve", target: "esnext" } };
  const [error] = ts.transpileModule(text, options).diagnostics;
  if (error) throw new Error(ts.flattenDiagnosticMessageText(error.messageText, " "));
}

/** Each throws if it rejects a text, or is not installed. */
const PARSERS = [
  parsedByEsbuild("esbuild"),
  parsedByEsbuild("vitest/package.json", "vite", "esbuild"),
  parsedByEsbuild("tsx", "esbuild"),
  parsedByOxc,
  parsedByBabel("@babel/parser"),
  parsedByBabel("jest", "@jest/core", "@jest/transform", "@babel/core", "@babel/parser"),
  parsedByNode("module"),
  parsedByNode("commonjs"),
  parsedByTypeScript,
];

/** @param {(text: string) => void} parse @param {string} path @returns {string} */
function errorOf(parse, path) {
  try {
    parse(readFileSync(path, "utf8"));
    return "";
  } catch (/** @type {any} */ error) {
    return String(error.errors?.[0]?.text ?? error.message).split("\n")[0] || "it does not parse";
  }
}

for (const parse of PARSERS) {
  const error = errorOf(parse, edited);
  if (error && errorOf(parse, file)) continue;
  console.log(error);
  break;
}
