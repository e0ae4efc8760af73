// The reporter of `node --test` that tells the host which tests failed, in a run of the suite's own command.

import { relative, resolve } from "node:path";
import { writeResults } from "../../../guest/results.cjs";

/** The failures that only follow from another test's. */
const CONSEQUENCES = ["subtestsFailed", "cancelledByParent"];

/** @param {AsyncIterable<{ type: string, data: any }>} events */
export default async function* report(events) {
  /** The titles of the test that is being reported, and of those around it. @type {string[]} */
  const titles = [];
  /** @type {string[]} */
  const failed = [];
  let foundNoTests = true;
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    foundNoTests &&= type !== "test:start";
    if (type !== "test:fail" || data.todo || CONSEQUENCES.includes(data.details.error?.failureType)) continue;
    const file = resolve(data.file ?? data.name);
    const inFile = resolve(data.name) === file ? [] : [...titles.slice(0, data.nesting), data.name];
    failed.push([relative(process.cwd(), file).replaceAll("\\", "/"), ...inFile].join(" > "));
    writeResults({ foundNoTests: false, failed });
  }
  writeResults({ foundNoTests, failed });
  yield "";
}
