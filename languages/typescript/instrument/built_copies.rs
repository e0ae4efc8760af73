//! Detects tests that load a built copy of a package which no build has made from the instrumented sources.
//! No mutant of that package would reach them.

use std::collections::{BTreeSet, HashSet};

use crate::adapter::WorkerEnv;
use crate::model::{Mutant, ProjectError, is_inside, relative_to};
use crate::typescript::project::build_steps::{SuiteBuild, output_folder_of, package_of, stale_file_error};

/// What is known about the files that a project's tests have loaded. All paths are relative to the root.
pub(super) struct LoadedModules<'a> {
    pub loaded: &'a BTreeSet<String>,
    /// The project's own code, whether or not it is mutated.
    pub own_files: &'a HashSet<String>,
    /// The files and folders that the instrumented build wrote.
    pub written: &'a BTreeSet<String>,
    pub build: &'a SuiteBuild,
}

impl LoadedModules<'_> {
    /// Fails if one of the files is a stale copy of a package that has some of these mutants.
    pub fn check(&self, env: &WorkerEnv, mutants: &[Mutant]) -> Result<(), ProjectError> {
        let mut others = self.loaded.iter().filter(|file| !self.own_files.contains(*file));
        others.find(|file| self.is_stale(env, file, mutants)).map_or(Ok(()), |file| Err(stale_file_error(env, file)))
    }

    fn is_stale(&self, env: &WorkerEnv, file: &str, mutants: &[Mutant]) -> bool {
        let Some(package) = package_of(env.sandbox.tree(), file).filter(|_| file.ends_with("js")) else { return false };
        let folder = output_folder_of(file, package);
        // An incremental build leaves alone what has not changed.
        let is_rebuilt = |path: &String| is_inside(file, path) || folder.as_ref().is_some_and(|it| is_inside(path, it));
        if self.written.iter().any(is_rebuilt) || !mutants.iter().any(|it| is_inside(&it.source.path, package)) {
            return false;
        }
        let sources = || env.project.sources.iter().filter(|source| is_inside(source, package));
        let is_copy = match &folder {
            Some(folder) => {
                let ending = format!("/{}", stem(relative_to(file, folder)));
                sources().any(|source| stem(source).ends_with(&ending)) || !sources().any(|it| self.loaded.contains(it))
            }
            None => sources().any(|source| stem(source) == stem(file)),
        };
        is_copy || self.build.imports.iter().any(|built| built.file == file)
    }
}

fn stem(file: &str) -> &str {
    file.rsplit_once('.').map_or(file, |(stem, _)| stem)
}
