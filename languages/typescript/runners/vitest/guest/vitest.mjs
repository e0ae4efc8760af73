// Loads parts of the project's own vitest.

import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const folder = process.env.POLYMUT_VITEST ?? "";
const { exports, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

export const majorVersion = Number.parseInt(version, 10);
/** Loads a package that vitest depends on. @param {string} name @returns {Promise<any>} */
export function importDependency(name) {
  const folders = createRequire(join(folder, "package.json")).resolve.paths(name) ?? [];
  const main = folders.map((modules) => join(modules, name, "dist/index.js")).find(existsSync);
  return import(pathToFileURL(main ?? name).href);
}

/** Imports the first of these keys of `exports` that the package has. @param {string[]} entries @returns {Promise<any>} */
export function importVitest(...entries) {
  let target = entries.map((entry) => exports[entry]).find(Boolean);
  while (typeof target === "object") target = target.import ?? target.default;
  if (!target) throw new Error(`this vitest has no entry ${entries[0]}`);
  return import(pathToFileURL(join(folder, target)).href);
}
