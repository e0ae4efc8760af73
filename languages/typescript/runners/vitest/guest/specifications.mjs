// Lists and runs test files in the same way for every version of vitest. Before version 3, a file is a pair.

/**
 * @typedef {object} TestFile
 * @property {unknown} specification Vitest's own value for the file in one project.
 * @property {string} path
 * @property {any} project
 * @property {string} projectName
 * @property {string} pool
 */

/** Returns the files that a first run takes, in its order. @param {any} vitest @param {string[]} filter */
export async function listFiles(vitest, filter) {
  const all = await (vitest.globTestSpecifications ?? vitest.globTestFiles).call(vitest, filter);
  // From vitest 5 on, the sequencer reads the files' sizes itself.
  await vitest.cache.stats?.populateStats(vitest.config.root, all);
  const sequencer = new vitest.config.sequence.sequencer(vitest);
  /** @type {any[]} */
  const sorted = await sequencer.sort(vitest.config.shard ? await sequencer.shard([...all]) : [...all]);
  return sorted.map((specification) => describe(vitest, specification));
}

/** @param {any} vitest @param {any} specification @returns {TestFile} */
function describe(vitest, specification) {
  const { moduleId, project, pool } = specification;
  if (vitest.globTestSpecifications) return { specification, path: moduleId, project, projectName: project.name, pool };
  const [owner, path] = specification;
  const usualPool = owner.config.poolMatchGlobs?.length ? "poolMatchGlobs" : owner.config.pool;
  return { specification, path, project: owner, projectName: owner.getName(), pool: pool ?? usualPool };
}

/** Runs one file, and returns the errors that no test has handled. @param {any} vitest @param {TestFile} file */
export async function runFile(vitest, { specification }) {
  // Vitest would wait for the last run to end, and a run lasts as long as its worker.
  vitest.runningPromise = undefined;
  if (vitest.runTestSpecifications) return (await vitest.runTestSpecifications([specification])).unhandledErrors;
  await vitest.runFiles([specification], false);
  return vitest.state.getUnhandledErrors();
}
