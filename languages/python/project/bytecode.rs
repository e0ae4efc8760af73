//! Keeps stale bytecode from running. Python validates a `.pyc` by its source's size and modification time in whole
//! seconds, so a mutant that is written in the same second as the last one could run that one's code.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::adapter::WorkerEnv;
use crate::model::parent;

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
    let own = [folder.join("__pycache__"), mirror_in_cache(env, folder)];
    let compiled = own.into_iter().chain(other_mirrors(env, parent(file))).flat_map(fs::read_dir).flatten();
    for entry in compiled.flatten().filter(|entry| entry.file_name().as_encoded_bytes().starts_with(&prefix)) {
        let _ = fs::remove_file(entry.path());
    }
}

/// Returns the cache's folders for every path by which tests have imported from a folder of the repository.
/// They may go through a link or, under an overlay, through the repository's own path.
fn other_mirrors(env: &WorkerEnv, folder: &str) -> Vec<PathBuf> {
    let originals = Vec::from_iter([env.path(folder), env.root.join(folder)].iter().flat_map(fs::canonicalize));
    let cache = cache_folder(env);
    let original_of = |mirror: &Path| fs::canonicalize(Path::new("/").join(mirror.strip_prefix(&cache).ok()?)).ok();
    let mut walk = ignore::WalkBuilder::new(&cache);
    walk.standard_filters(false).filter_entry(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()));
    let mirrors = walk.build().flatten().map(ignore::DirEntry::into_path);
    mirrors.filter(|mirror| original_of(mirror).is_some_and(|it| originals.contains(&it))).collect()
}

fn mirror_in_cache(env: &WorkerEnv, folder: &Path) -> PathBuf {
    cache_folder(env).join(folder.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
}
