// Makes every Node process of a test run load polymut's build of a native addon in place of the repository's own.
"use strict";

const { realpathSync, writeFileSync } = require("node:fs");
const { basename, relative, sep } = require("node:path");

/** @type {{ libraries: Record<string, string>, receipt: string }} */
const { libraries, receipt } = JSON.parse(process.env.POLYMUT_EXTENSIONS ?? '{ "libraries": {} }');
/** The folders that stand for the repository's root. @type {string[]} */
const roots = JSON.parse(process.env.POLYMUT_ROOTS ?? "[]");

/** Returns whether a file has an addon's name, which is `FOLDER/PREFIX*.node`. @param {string} file @param {string} name */
function isNamed(file, name) {
  const [, folder, prefix] = /^(.*)\/(.*)\*\.node$/.exec(name) ?? [];
  const isInside = (/** @type {string} */ root) =>
    relative(`${realpathSync(root)}/${folder}`, file)
      .split(sep)
      .every((part) => part !== ".." && part !== "node_modules");
  return basename(file).startsWith(prefix) && roots.some(isInside);
}

const open = process.dlopen;
process.dlopen = (module, file, ...flags) => {
  // The name with the most specific folder and prefix is the longest.
  const names = Object.keys(libraries).sort((one, other) => other.length - one.length);
  const name = names.find((candidate) => isNamed(file.replace(/^\\\\\?\\/, ""), candidate));
  if (name) writeFileSync(receipt, "");
  return open(module, name ? libraries[name] : file, ...flags);
};
