//! The state of the observed inputs that lie in the repository, as the snapshot has them.

use std::collections::BTreeSet;
use std::path::Path;

use super::file_index::{CacheInputs, FileIndex};
use super::inputs::is_known_input;
use crate::discovery::ConfiguredProject;
use crate::model::{Input, is_inside, name_of, parent, path_and_parents};
use crate::system::digest;

/// The state of a folder that was only looked up.
pub(super) const FOLDER: &str = "a folder";

/// Returns the name of a folder's listing as an input.
pub(super) fn listing_name(folder: &str) -> String {
    format!("the list of files in {folder}")
}

/// Returns whether an input's path lies in the repository.
pub(super) fn is_in_repository(path: &str) -> bool {
    !Path::new(path).has_root()
}

/// Returns the state of those of `inputs` that lie in the repository. What is missing or known anyway has no entry.
pub(super) fn states(inputs: &BTreeSet<&Input>, configured: &ConfiguredProject, index: &FileIndex) -> CacheInputs {
    let (mut states, mut files, mut opened) = (CacheInputs::new(), BTreeSet::new(), BTreeSet::new());
    for input in inputs {
        let (Input::Lookup(path) | Input::Open(path)) = input else { continue };
        if !is_in_repository(path) || is_inside(path, configured.path()) {
            continue;
        }
        let is_open = matches!(input, Input::Open(_));
        if let Some(entry) = index.entry_around(path) {
            // A tool that finds a file's time unchanged may use a cache in its place, so a lookup counts as a read.
            files.insert(entry);
            opened.extend(is_open.then_some(entry));
        } else if let Some(names) = Some(index.names_in(path)).filter(|names| !names.is_empty()) {
            states.insert(path.clone(), FOLDER.to_owned());
            states.extend(is_open.then(|| (listing_name(path), digest(format!("{names:?}")))));
        }
    }
    if inputs.contains(&Input::Repository) {
        files.extend(index.paths());
    }
    files.extend(neighbours(&opened, configured, index));
    states.extend(index.storable_digests(files.into_iter().filter(|path| !is_known_input(configured, path))));
    states
}

/// Returns the files that a mutant may read in place of the `opened` ones: those in the same folders, and the code and
/// packages in the same sibling folders of the project.
fn neighbours<'a>(opened: &BTreeSet<&str>, configured: &ConfiguredProject, index: &'a FileIndex) -> Vec<&'a str> {
    let folders: BTreeSet<&str> = opened.iter().map(|path| parent(path)).collect();
    let siblings: BTreeSet<&str> = opened.iter().filter_map(|path| sibling_folder(path, configured.path())).collect();
    let language = configured.language;
    let is_neighbour = |path: &&str| {
        folders.contains(parent(path)) && !index.is_link(path)
            || language.is_code(path)
            || language.manifest() == name_of(path)
            || index.is_installed(path)
    };
    siblings.into_iter().flat_map(|folder| index.paths_in(folder)).filter(is_neighbour).collect()
}

/// Returns the outermost folder that holds a file outside the project, and does not hold the project.
fn sibling_folder<'a>(file: &'a str, project: &str) -> Option<&'a str> {
    path_and_parents(parent(file)).take_while(|folder| !is_inside(project, folder)).last()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sibling_folder_is_where_the_paths_of_file_and_project_diverge() {
        let files = ["a.txt", "apps/a.txt", "apps/website/src/a.ts", "docs/x/a.md"];
        let siblings = files.map(|file| sibling_folder(file, "apps/web"));
        assert_eq!(siblings, [None, None, Some("apps/website"), Some("docs")]);
    }
}
