// The vitest reporter that tells the plain engine which tests failed. It names them as vitest's own reporters do.

import results from "../../../guest/results.cjs";
import { forgetEarlierRuns } from "./isolation.mjs";
import { addOwnReporters } from "./reporters.mjs";

export default class Reporter {
  /** A run whose global set-up throws also ends with no files, so only its start shows whether there are any. */
  foundNoTests = true;

  /** Before version 3, vitest calls no other hook if it finds no test files. @param {any} vitest */
  async onInit(vitest) {
    forgetEarlierRuns(vitest);
    await addOwnReporters(vitest);
    // This comes last, so that an error above is not taken for a suite without tests.
    results.writeResults({ foundNoTests: true, failed: [] });
  }

  /** Vitest 3 and later. @param {unknown[]} specifications */
  onTestRunStart(specifications) {
    this.onPathsCollected(specifications);
  }

  /** Vitest 3 and later. @param {any[]} modules @param {unknown[]} errors */
  onTestRunEnd(modules, errors) {
    const files = modules.map((module) => module.task);
    this.onFinished(files, errors);
  }

  /** Vitest 3 and earlier. @param {unknown[]} paths */
  onPathsCollected(paths = []) {
    this.foundNoTests &&= paths.length === 0;
    results.writeResults({ foundNoTests: this.foundNoTests, failed: [] });
  }

  /** Vitest 3 and earlier. @param {any[]} files @param {unknown[]} errors The errors that no test handled. */
  onFinished(files = [], errors = []) {
    const tasks = files.flatMap((file) => withNames(file, file.projectName ? `|${file.projectName}| ` : ""));
    const suites = tasks.filter(({ task }) => task.tasks && task.result?.errors?.length > 0);
    const tests = tasks.filter(({ task }) => !task.tasks && task.result?.state === "fail");
    const failed = [...suites, ...tests].map(({ name }) => name);
    const failedIds = suites.length + errors.length > 0 ? [] : tests.map(({ task }) => task.id);
    results.writeResults({ foundNoTests: this.foundNoTests && errors.length === 0, failed, failedIds });
  }
}

/**
 * Returns a task and all tasks inside it, each with its full name.
 * @param {any} task @param {string} prefix @returns {{ task: any, name: string }[]}
 */
function withNames(task, prefix) {
  const name = prefix + task.name;
  const inner = task.name ? `${name} > ` : prefix;
  return [{ task, name }, ...(task.tasks ?? []).flatMap((/** @type {any} */ child) => withNames(child, inner))];
}
