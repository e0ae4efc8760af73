//! Removes what the inspected run of a build has left in the sandbox, and trials must not find.

use std::collections::BTreeSet;
use std::fs;
use std::ops::RangeInclusive;
use std::time::SystemTime;

use anyhow::Result;

use super::build_info::JavaBuildInfo;
use super::source_sets::files_below;
use crate::adapter::WorkerEnv;
use crate::system;

/// Removes the files that were created while a test JVM ran. They must not count as built, or every trial would start
/// with them.
pub fn remove_what_tests_made(env: &mut WorkerEnv, test_runs: &[RangeInclusive<SystemTime>]) -> Result<()> {
    for path in env.sandbox.changed_paths() {
        let created = path.symlink_metadata().and_then(|it| it.created().or(it.modified()));
        let is_new = env.relative(&path).is_some_and(|it| env.root.join(it).symlink_metadata().is_err());
        if is_new && created.is_ok_and(|time| test_runs.iter().any(|run| run.contains(&time))) {
            system::remove_all(&path)?;
        }
    }
    Ok(())
}

/// Removes the archives that the build has packaged, and their copies. They hold no mutants, so a test that uses one
/// must fail in the traced baseline, which leaves it to the plain engine.
pub fn remove_archives(info: &JavaBuildInfo) -> Result<()> {
    let names: BTreeSet<_> = info.archives.iter().filter_map(|archive| archive.file_name()).collect();
    let options = Vec::from_iter(info.test_jvms.iter().flat_map(|jvm| &jvm.jvm_options));
    for folder in &info.build_folders {
        for file in files_below(folder) {
            let is_loose_jar = file.parent() == Some(folder) && file.extension() == Some("jar".as_ref());
            let is_agent = || options.iter().any(|option| option.contains(&*file.to_string_lossy()));
            if file.file_name().is_some_and(|name| names.contains(name)) || is_loose_jar && !is_agent() {
                fs::remove_file(file)?;
            }
        }
    }
    Ok(())
}
