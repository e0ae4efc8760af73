//! Removes what the inspected run of a build has left in the sandbox, and trials must not find.

use std::collections::BTreeSet;
use std::fs;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;

use super::build_info::JavaBuildInfo;
use super::source_sets::files_below;
use crate::adapter::WorkerEnv;
use crate::system;

/// The folder, in a build folder, into which its archives are moved.
const SET_ASIDE: &str = "polymut-archives";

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

/// Moves the archives that the build has packaged, and their copies, to where no test finds them. They hold no
/// mutants, so a test that uses one must fail on the instrumented code. It then gets archives with the mutant in them.
pub fn remove_archives(info: &JavaBuildInfo) -> Result<()> {
    let names: BTreeSet<_> = info.archives.iter().filter_map(|archive| archive.file_name()).collect();
    let options = Vec::from_iter(info.test_jvms.iter().flat_map(|jvm| &jvm.jvm_options));
    for folder in &info.build_folders {
        for file in Vec::from_iter(files_below(folder)) {
            let is_loose_jar = file.parent() == Some(folder) && file.extension() == Some("jar".as_ref());
            let is_agent = || options.iter().any(|option| option.contains(&*file.to_string_lossy()));
            if file.file_name().is_some_and(|name| names.contains(name)) || is_loose_jar && !is_agent() {
                let aside = folder.join(SET_ASIDE).join(file.strip_prefix(folder)?).with_added_extension("original");
                fs::create_dir_all(aside.with_file_name(""))?;
                fs::rename(file, aside)?;
            }
        }
    }
    Ok(())
}

/// Returns the path of each archive that [`remove_archives`] has moved, with the file that now holds it.
pub fn set_aside_archives(info: &JavaBuildInfo) -> Vec<(PathBuf, PathBuf)> {
    let of_folder = |folder: &PathBuf| {
        let aside = folder.join(SET_ASIDE);
        let place = |file: PathBuf| Some((folder.join(file.strip_prefix(&aside).ok()?).with_extension(""), file));
        Vec::from_iter(files_below(&aside).filter_map(place))
    };
    info.build_folders.iter().flat_map(of_folder).collect()
}
