//! Keeps stale bytecode from running. Python trusts a `.pyc` by its source's size and whole
//! seconds, so of two mutants in one second the first could run twice.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::adapter::WorkerEnv;

/// Where the plain engine leaves bytecode, so that none is written into an environment.
pub fn cache(env: &WorkerEnv) -> PathBuf {
    env.sandbox.scratch().join("bytecode")
}

/// A child process with an emptied environment writes beside the source, whatever its parent was told.
pub fn forget(env: &WorkerEnv, file: &str) {
    let source = env.path(file);
    let (Some(folder), Some(stem)) = (source.parent(), source.file_stem()) else { return };
    let prefix = [stem.as_encoded_bytes(), b"."].concat();
    let compiled = [folder.join("__pycache__"), cached(env, folder)].into_iter().flat_map(fs::read_dir).flatten();
    for entry in compiled.flatten().filter(|entry| entry.file_name().as_encoded_bytes().starts_with(&prefix)) {
        let _ = fs::remove_file(entry.path());
    }
}

fn cached(env: &WorkerEnv, folder: &Path) -> PathBuf {
    cache(env).join(folder.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
}
