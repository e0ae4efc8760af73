//! The snapshot's files by path, each of which is read at most once for its digest.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Bound;
use std::path::Path;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::snapshot::RepositorySnapshot;
use crate::model::{path_and_parents, relative_to};
use crate::sandbox::Content;
use crate::system::{ChangedFile, MAX_TEXT_BYTES, OldFile};

/// A digest for each of some inputs, by a name that the user would recognise.
pub type CacheInputs = BTreeMap<String, String>;

/// The snapshot's files by path. Each is read when it is first asked for, so data that no project uses costs nothing.
#[derive(Clone)]
pub struct FileIndex<'a> {
    pub snapshot: &'a RepositorySnapshot,
    files: BTreeMap<String, (FileVersion<'a>, OnceLock<Option<DigestedFile>>)>,
}

#[derive(Clone)]
enum FileVersion<'a> {
    Present(Content<'a>),
    MergeBase(OldFile),
}

/// What the cache needs to know about one file.
#[derive(Clone)]
pub struct DigestedFile {
    pub digest: String,
    /// Whether git ignores the file, and a secret in it could be found from the digest.
    is_guessable: bool,
}

impl<'a> FileIndex<'a> {
    /// Makes the index of a snapshot.
    pub fn new(snapshot: &'a RepositorySnapshot) -> Self {
        let entry = |(path, content)| (path, (FileVersion::Present(content), OnceLock::new()));
        Self { snapshot, files: snapshot.files.entries().into_iter().map(entry).collect() }
    }

    /// Returns the index of the tree in which these changes are undone.
    pub fn without(&self, changes: &[ChangedFile]) -> Self {
        let mut index = self.clone();
        changes.iter().filter_map(|change| change.new.as_ref()).for_each(|added| _ = index.files.remove(added));
        for old in changes.iter().filter_map(|change| change.old.as_ref()) {
            index.files.insert(old.path.clone(), (FileVersion::MergeBase(old.clone()), OnceLock::new()));
        }
        index
    }

    /// Iterates over all paths in sorted order, including those for which [`Self::get`] returns `None`.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// Iterates over the paths below a folder.
    pub fn paths_in(&self, folder: &str) -> impl Iterator<Item = &str> + use<'_, 'a> {
        let prefix = if folder == "." { String::new() } else { format!("{folder}/") };
        let from_prefix = self.files.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        from_prefix.map(|(path, _)| path.as_str()).take_while(move |path| path.starts_with(&prefix))
    }

    /// Returns the names in a folder, without polymut's own files and the folders that hold nothing else.
    pub(super) fn names_in(&self, folder: &str) -> BTreeSet<&str> {
        let mut names = BTreeSet::new();
        for path in self.paths_in(folder) {
            let name = relative_to(path, folder).split('/').next().unwrap_or_default();
            if !names.contains(name) && !(self.snapshot.is_own_file)(path) {
                names.insert(name);
            }
        }
        names
    }

    /// Returns the file, link or installed folder that is at a path or holds it.
    pub(super) fn entry_around(&self, path: &str) -> Option<&str> {
        path_and_parents(path).find_map(|it| self.files.get_key_value(it)).map(|(entry, _)| entry.as_str())
    }

    /// Returns whether the entry at a path is a folder of installed software.
    pub fn is_installed(&self, path: &str) -> bool {
        matches!(self.files.get(path), Some((FileVersion::Present(Content::Installed), _)))
    }

    /// Returns whether the entry at a path is a symbolic link.
    pub fn is_link(&self, path: &str) -> bool {
        matches!(self.files.get(path), Some((FileVersion::Present(Content::Link(_)), _)))
    }

    /// Returns a file's entry, or `None` if the file is missing, unreadable or polymut's own.
    pub fn get(&self, path: &str) -> Option<&DigestedFile> {
        let (version, indexed) = self.files.get(path)?;
        // Reading may run other tasks of the thread pool meanwhile, so it must hold no lock.
        if indexed.get().is_none() {
            let _ = indexed.set(self.read(path, version));
        }
        indexed.get()?.as_ref()
    }

    /// Returns the entries of these paths, which are read in parallel.
    pub fn get_all<'p>(&self, paths: impl IntoIterator<Item = &'p str>) -> Vec<(&'p str, &DigestedFile)> {
        Vec::from_iter(paths).into_par_iter().filter_map(|path| Some((path, self.get(path)?))).collect()
    }

    /// Returns the digests of these files in a form that may be stored.
    pub fn storable_digests<'p>(&self, paths: impl IntoIterator<Item = &'p str>) -> CacheInputs {
        let storable = |(path, file): (&str, &DigestedFile)| {
            let private = file.is_guessable.then(|| self.snapshot.digester.made_private(&file.digest));
            (path.to_owned(), private.unwrap_or_else(|| file.digest.clone()))
        };
        self.get_all(paths).into_iter().map(storable).collect()
    }

    fn read(&self, path: &str, version: &FileVersion) -> Option<DigestedFile> {
        let RepositorySnapshot { root, digester, secrets, is_own_file, .. } = self.snapshot;
        let file = self.snapshot.tree().join(path);
        let digest = match *version {
            FileVersion::Present(Content::Installed) => digester.of_installed(&root.join(path)),
            FileVersion::Present(Content::Link(target)) if target.is_absolute() => digester.of_installed(target),
            FileVersion::Present(Content::Link(target)) => digester.of_content(target.as_os_str().as_encoded_bytes()),
            _ if is_own_file(path) => return None,
            FileVersion::MergeBase(ref old) => digester.of_content(&old.content().ok()?),
            FileVersion::Present(Content::File { is_copied, .. }) if file.metadata().ok()?.len() > MAX_TEXT_BYTES => {
                if is_copied { digester.of_file(&file) } else { digester.of_stable_file(&root.join(path)) }.ok()?
            }
            FileVersion::Present(Content::File { is_ignored, .. }) => {
                let content = fs::read(&file).ok()?;
                let is_guessable = is_ignored && secrets.is_guessable_file(Path::new(path), &content);
                return Some(DigestedFile { digest: digester.of_content(&content), is_guessable });
            }
        };
        Some(DigestedFile { digest, is_guessable: false })
    }
}
