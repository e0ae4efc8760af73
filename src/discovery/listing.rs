//! Lists the repository's files: those among which the languages look for projects, and those that are passed over.

use std::io::ErrorKind;
use std::path::Path;

use ignore::WalkBuilder;

use super::git_attributes::GeneratedPatterns;
use super::languages::Languages;
use super::scope::MutantScope;
use super::skipped_folders::{FolderRules, FolderSkip};
use crate::adapter::FileListing;
use crate::config::ProjectRule;
use crate::model::parent;
use crate::system;

/// The files that git tracks or does not ignore. All paths are relative to the root, and each list is sorted.
pub(super) struct RepositoryFiles {
    pub listing: FileListing,
    /// The files in skipped folders, each with that folder.
    pub skipped: Vec<(String, (String, FolderSkip))>,
    /// The symbolic links outside skipped folders.
    pub links: Vec<String>,
    /// The files outside skipped folders whose paths are not UTF-8, as far as they can be shown.
    pub misnamed: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum EntryKind {
    File,
    Link,
    Misnamed,
}

/// Lists the files among which the languages look for projects.
pub fn list_files(root: &Path, languages: Languages, scope: &MutantScope, rules: &[ProjectRule]) -> FileListing {
    RepositoryFiles::find(root, languages, scope, rules).listing
}

impl RepositoryFiles {
    /// Walks the tree at `root`, and adds what git tracks.
    pub fn find(root: &Path, languages: Languages, scope: &MutantScope, rules: &[ProjectRule]) -> Self {
        let (mut folders, is_in_git) = (FolderRules::new(root, languages, scope, rules), root.join(".git").exists());
        let mut entries = walk(root, scope, folders.clone(), is_in_git);
        entries.sort_unstable();
        let mut tracked = if is_in_git { system::tracked(root) } else { Vec::new() };
        tracked.retain(|file| entries.binary_search_by(|(walked, _)| walked.cmp(file)).is_err());
        entries.extend(tracked.into_iter().filter_map(|file| {
            let kind = match root.join(&file).symlink_metadata() {
                Ok(metadata) => kind_of(metadata.file_type())?,
                // The file is reported when it cannot be read.
                Err(error) if error.kind() == ErrorKind::PermissionDenied => EntryKind::File,
                Err(_) => return None,
            };
            Some((file, kind))
        }));
        entries.sort();
        entries.dedup();

        let (mut files, mut skipped, mut links, mut misnamed) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let generated = GeneratedPatterns::read(root, entries.iter().map(|(path, _)| path));
        for (path, kind) in entries {
            let by_attribute = || {
                generated
                    .skips(&path, languages, scope)
                    .then(|| (parent(&path).to_owned(), FolderSkip::MarkedAsGenerated))
            };
            match (folders.skip_above(&path).or_else(by_attribute), kind) {
                (Some(skip), _) => skipped.push((path, skip)),
                (None, EntryKind::File) => files.push(path),
                (None, EntryKind::Link) => links.extend(folders.skip_of(&path).is_none().then_some(path)),
                (None, EntryKind::Misnamed) => misnamed.push(path),
            }
        }
        Self { listing: FileListing { root: root.to_owned(), files }, skipped, links, misnamed }
    }
}

/// Returns the files and links that are not ignored. In folders that tools fill, only what git tracks is of interest,
/// so those are not entered.
fn walk(root: &Path, scope: &MutantScope, folders: FolderRules, is_in_git: bool) -> Vec<(String, EntryKind)> {
    // The walk never applies ignore rules to where it starts, so a PATH that git ignores is read too.
    let mut walk = WalkBuilder::new(root);
    for named in scope.paths.iter().filter(|named| named.path != ".") {
        walk.add(root.join(&named.path));
    }
    walk.hidden(false).ignore(false).require_git(false).parents(is_in_git).git_global(false);
    let relative = {
        let root = root.to_owned();
        move |path: &Path| system::with_slashes(path.strip_prefix(&root).unwrap_or(path))
    };
    let entered = relative.clone();
    walk.filter_entry(move |entry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        match is_folder.then(|| folders.skip_of(&entered(entry.path()))).flatten() {
            Some(FolderSkip::OfTool | FolderSkip::ToolSettings | FolderSkip::Hidden) => false,
            Some(FolderSkip::Output) => !is_in_git,
            _ => true,
        }
    });
    let entry_of = |entry: ignore::DirEntry| {
        let (kind, inside) = (kind_of(entry.file_type()?)?, entry.path().strip_prefix(root).ok()?);
        Some((relative(entry.path()), if inside.to_str().is_some() { kind } else { EntryKind::Misnamed }))
    };
    walk.build().flatten().filter_map(entry_of).collect()
}

fn kind_of(file_type: std::fs::FileType) -> Option<EntryKind> {
    if file_type.is_symlink() { Some(EntryKind::Link) } else { file_type.is_file().then_some(EntryKind::File) }
}
