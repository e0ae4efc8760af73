//! Detects tests that load a package's build output in place of its sources. All its mutants would look unreached.

use std::collections::{BTreeSet, HashSet};

use crate::adapter::WorkerEnv;
use crate::model::{Mutant, ProjectError, is_inside, join, path_and_parents};

const OUTPUT_FOLDERS: &[&str] = &["dist", "build", "lib", "out"];

/// Fails if the `loaded` files include build output of a package that has mutants, and none of its sources.
pub(super) fn check(env: &WorkerEnv, loaded: &BTreeSet<String>, mutants: &[Mutant]) -> Result<(), ProjectError> {
    let sources: HashSet<&String> = env.project.sources.iter().collect();
    for built in loaded.iter().filter(|file| !sources.contains(file)) {
        let mut folders = path_and_parents(built).skip(1);
        let Some(package) = folders.find(|folder| env.path(folder).join("package.json").is_file()) else { continue };
        if OUTPUT_FOLDERS.iter().any(|folder| is_inside(built, &join(package, folder)))
            && mutants.iter().any(|mutant| is_inside(&mutant.source.path, package))
            && !loaded.iter().any(|file| is_inside(file, package) && sources.contains(file))
        {
            let path = toml::Value::from(env.project.path.as_str());
            return Err(ProjectError::new(
                format!(
                    "Its tests load the built file {built} and none of that package's sources, so no mutant would run."
                ),
                format!(
                    "Point the tests at the sources, or give the command that builds them in polymut.toml:\n  \
                    [[project]]\n  path = {path}\n  build = \"npm run build\""
                ),
            ));
        }
    }
    Ok(())
}
