// Reads from vitest's configuration what test files share under the project's own command.

/**
 * Returns what one of a project's files leaves to the next: nothing, its process, or its modules too.
 * @param {any} vitest @param {any} project @param {string} pool @returns {"process" | "modules" | null}
 */
export function sharedState(vitest, project, pool) {
  if (Number.parseInt(vitest.version, 10) >= 4) return project.config.isolate === false ? "modules" : null;
  // Before vitest 4 the root's options make the pool, and the project's own say what happens in a worker.
  const { singleFork, singleThread } = project.config.poolOptions?.[pool] ?? {};
  if (!singleFork && !singleThread && vitest.config.poolOptions?.[pool]?.isolate !== false) return null;
  const inWorker = project.serializedConfig ?? project.getSerializableConfig();
  return inWorker.poolOptions?.[pool]?.isolate === false ? "modules" : "process";
}

/**
 * Makes a run take its files in the order of a first run, where the order can matter. Vitest would sort them by the
 * results of the last run, so that one mutant's verdict could depend on the mutant before it.
 * @param {any} vitest
 */
export function forgetEarlierRuns(vitest) {
  const hasOrder = (/** @type {any} */ project) => {
    const { fileParallelism, maxWorkers, pool } = project.config;
    const isSerial = fileParallelism === false || maxWorkers === 1;
    return (project.vite ?? project.server) && (isSerial || sharedState(vitest, project, pool));
  };
  const results = vitest.cache._results?.projects ?? vitest.cache.results?.cache;
  if (process.env.POLYMUT_MUTANTS || vitest.projects?.some(hasOrder)) results?.clear();
}
