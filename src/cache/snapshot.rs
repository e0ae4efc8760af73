//! The snapshot of the repository, with what is needed to compute the digests of its files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;

use crate::discovery::Languages;
use crate::sandbox::{Conventions, Secrets, Snapshot, ToolFolder};
use crate::system::Digester;

/// The repository as it was when the run began. Mutants, cache keys and sandboxes are all made from it.
pub struct RepositorySnapshot {
    /// The root of the user's own tree.
    pub root: PathBuf,
    pub languages: Languages,
    pub files: Snapshot,
    pub digester: Digester,
    pub secrets: Arc<Secrets>,
    pub(super) taken_at: SystemTime,
    /// Says whether the file at a path from the root is polymut's own, and so no input of any verdict.
    pub is_own_file: Box<dyn Fn(&str) -> bool + Sync>,
}

impl RepositorySnapshot {
    /// Wraps a snapshot of `root`. The files for which `is_own_file` holds stay out of every cache key.
    pub fn new(
        root: &Path,
        languages: Languages,
        files: Snapshot,
        is_own_file: impl Fn(&str) -> bool + Sync + 'static,
    ) -> Result<Self> {
        let is_scratch = move |folder: &Path| languages.folder(folder) == Some(ToolFolder::Scratch);
        let is_installer_metadata =
            move |file: &Path| languages.iter().any(|language| language.is_installer_metadata(file));
        let digester = Digester::new(root, is_scratch, is_installer_metadata, files.isolation().pool.cache("digests"))?;
        let (secrets, taken_at) = (Arc::new(Secrets::new(&files)), SystemTime::now());
        Ok(Self {
            root: root.to_owned(),
            languages,
            files,
            digester,
            secrets,
            taken_at,
            is_own_file: Box::new(is_own_file),
        })
    }

    /// Returns the folder in which every file of the snapshot can be read.
    pub fn tree(&self) -> &Path {
        self.files.tree()
    }
}
