// The vitest reporter that tells the plain engine which tests failed. It names them as vitest's own reporters do.

import results from "../../../guest/results.cjs";

export default class Reporter {
  /** Before version 3, vitest calls no other hook if it finds no test files. */
  onInit() {
    results.writeResults({ foundNoTests: true, failed: [] });
  }

  /** Vitest 3 and later. */
  onTestRunStart() {
    this.onPathsCollected();
  }

  /** Vitest 3 and later. @param {any[]} modules @param {unknown[]} errors */
  onTestRunEnd(modules, errors) {
    const files = modules.map((module) => module.task);
    this.onFinished(files, errors);
  }

  /** Vitest 3 and earlier. */
  onPathsCollected() {
    results.writeResults({ foundNoTests: false, failed: [] });
  }

  /** Vitest 3 and earlier. @param {any[]} files @param {unknown[]} errors The errors that no test handled. */
  onFinished(files = [], errors = []) {
    const tasks = files.flatMap((file) => withNames(file, file.projectName ? `|${file.projectName}| ` : ""));
    const suites = tasks.filter(({ task }) => task.tasks && task.result?.errors?.length > 0);
    const tests = tasks.filter(({ task }) => !task.tasks && task.result?.state === "fail");
    const failed = [...suites, ...tests].map(({ name }) => name);
    results.writeResults({ foundNoTests: files.length === 0 && errors.length === 0, failed });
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
