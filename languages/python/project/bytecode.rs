//! Keeps stale bytecode from running. Python validates a `.pyc` by its source's size and modification time in whole
//! seconds, so a mutant that is written in the same second as the last one could run that one's code.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::adapter::WorkerEnv;

/// Returns the folder for the plain engine's bytecode, which keeps it out of the installed packages.
pub fn cache_folder(env: &WorkerEnv) -> PathBuf {
    env.sandbox.scratch().join("bytecode")
}

/// Deletes the bytecode of files that are named relative to the root. It also looks beside each source, where a child
/// process with an empty environment writes it.
pub fn remove(env: &WorkerEnv, files: impl IntoIterator<Item = impl AsRef<str>>) {
    // Under an overlay, tests may import through the repository's own path.
    let copies = |file: &str| [env.path(file), env.root.join(file)];
    let sources = Vec::from_iter(files.into_iter().map(|file| copies(file.as_ref())));
    for [source, _] in &sources {
        let holders = source.parent().map(|folder| [folder.join("__pycache__"), mirror_in_cache(env, folder)]);
        let compiled = holders.into_iter().flatten().flat_map(fs::read_dir).flatten().flatten().map(|it| it.path());
        delete(compiled.filter(|file| module_name(file) == module_name(source)));
    }
    delete(cached_by_any_path(&cache_folder(env), sources.as_flattened()));
}

/// Returns the cache's bytecode of these sources, whichever link their folders were reached by. It walks the cache once.
fn cached_by_any_path(cache: &Path, sources: &[PathBuf]) -> Vec<PathBuf> {
    if sources.is_empty() {
        return Vec::new();
    }
    let resolved = |file: &Path| Some(fs::canonicalize(file.parent()?).ok()?.join(module_name(file)?));
    let names: HashSet<&str> = sources.iter().filter_map(|source| module_name(source)).collect();
    let originals: HashSet<PathBuf> = sources.iter().filter_map(|source| resolved(source)).collect();
    let original_of = |compiled: &Path| {
        module_name(compiled).filter(|name| names.contains(name) && compiled.is_file())?;
        resolved(&Path::new("/").join(compiled.strip_prefix(cache).ok()?))
    };
    let walk = ignore::WalkBuilder::new(cache).standard_filters(false).build();
    let compiled = walk.flatten().map(ignore::DirEntry::into_path);
    compiled.filter(|file| original_of(file).is_some_and(|it| originals.contains(&it))).collect()
}

/// Returns the part of a file's name before its first dot, which a source and all of its bytecode share.
fn module_name(file: &Path) -> Option<&str> {
    file.file_name()?.to_str()?.split('.').next()
}

fn delete(files: impl IntoIterator<Item = PathBuf>) {
    for file in files {
        let _ = fs::remove_file(file);
    }
}

fn mirror_in_cache(env: &WorkerEnv, folder: &Path) -> PathBuf {
    cache_folder(env).join(folder.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn bytecode_is_found_through_a_link_and_not_for_a_namesake() {
        let folder = tempfile::tempdir().unwrap();
        let (tree, cache) = (folder.path().join("tree"), folder.path().join("cache"));
        let mirror = cache.join(tree.strip_prefix("/").unwrap());
        let stale = ["alias/a.cpython-313.opt-1.pyc", "src/a.pypy311.pyc", "src/b.c.cpython-39-pytest-8.3.5.pyc"];
        for file in stale.iter().chain(&["other/a.cpython-313.pyc", "src/ab.cpython-313.pyc"]).map(|it| mirror.join(it))
        {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        ["src", "other"].iter().for_each(|name| fs::create_dir_all(tree.join(name)).unwrap());
        std::os::unix::fs::symlink("src", tree.join("alias")).unwrap();
        let mut found = cached_by_any_path(&cache, &["src/a.py", "src/b.c.py"].map(|file| tree.join(file)));
        found.sort();
        assert_eq!(found, stale.map(|file| mirror.join(file)));
    }
}
