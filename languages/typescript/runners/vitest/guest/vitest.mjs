// Loads parts of the project's own vitest.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const folder = process.env.POLYMUT_VITEST ?? "";
const { exports } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

/** @param {string} entry A key of the package's `exports`. @returns {Promise<any>} */
export function importVitest(entry) {
  let target = exports[entry];
  while (typeof target === "object") target = target.import ?? target.default;
  if (!target) throw new Error(`this vitest has no entry ${entry}`);
  return import(pathToFileURL(join(folder, target)).href);
}
