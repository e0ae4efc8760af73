//! Keeps stale bytecode from running. Python validates a `.pyc` by its source's size and modification time in whole
//! seconds, so a mutant that is written in the same second as the last one could run that one's code.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::adapter::WorkerEnv;

/// Returns the folder for the plain engine's bytecode, which keeps it out of the installed packages.
pub fn cache_folder(env: &WorkerEnv) -> PathBuf {
    env.sandbox.scratch().join("bytecode")
}

/// Deletes the bytecode of a file that is named relative to the root. It also looks beside the source, where a child
/// process with an empty environment writes it.
pub fn remove(env: &WorkerEnv, file: &str) {
    let source = env.path(file);
    let (Some(folder), Some(stem)) = (source.parent(), source.file_stem()) else { return };
    let prefix = [stem.as_encoded_bytes(), b"."].concat();
    let compiled =
        [folder.join("__pycache__"), mirror_in_cache(env, folder)].into_iter().flat_map(fs::read_dir).flatten();
    for entry in compiled.flatten().filter(|entry| entry.file_name().as_encoded_bytes().starts_with(&prefix)) {
        let _ = fs::remove_file(entry.path());
    }
}

fn mirror_in_cache(env: &WorkerEnv, folder: &Path) -> PathBuf {
    cache_folder(env).join(folder.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
}
