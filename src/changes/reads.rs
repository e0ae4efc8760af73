//! Tells from one record of observed inputs whether a project's build or tests use a changed file.

use std::collections::HashSet;

use crate::cache::FileIndex;
use crate::model::{Input, ObservedInputs, is_inside, name_of, parent, parent_folders};
use crate::system::{ChangedFile, digest};

/// The paths that one baseline has used.
pub(super) struct BaselineReads<'a> {
    opened: HashSet<&'a str>,
    looked_up: HashSet<&'a str>,
    /// Whether all reads were observed.
    pub is_complete: bool,
}

/// Which of the added and deleted files a baseline had.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ObservedTree {
    WithAll,
    WithNone,
    /// The added ones, as in the working tree.
    Present,
    /// The deleted ones.
    MergeBase,
}

impl<'a> BaselineReads<'a> {
    /// Indexes a record's paths.
    pub fn new(observed: &'a ObservedInputs) -> Self {
        let mut reads = Self { opened: HashSet::new(), looked_up: HashSet::new(), is_complete: true };
        for input in observed.all() {
            match input {
                Input::Open(path) => _ = reads.opened.insert(path),
                Input::Lookup(path) => _ = reads.looked_up.insert(path),
                Input::Repository => reads.is_complete = false,
                Input::Program(_) | Input::Variable(_) | Input::Environment => {}
            }
        }
        reads
    }

    /// Returns whether the baseline of the project in this folder has depended on a changed file.
    ///
    /// Runners list the project's folders and look up each entry, so that alone proves nothing. A lookup of a missing
    /// file does, and so does a listing of another folder, or of one with a file that has only its name to offer.
    pub fn uses(&self, change: &ChangedFile, tree: ObservedTree, project: &str, index: &FileIndex) -> bool {
        let is_link = |path: &str| index.is_link(path) || change.old.as_ref().is_some_and(|old| old.is_link);
        let is_empty = || match (&change.new, &change.old) {
            (Some(path), _) => index.get(path).is_some_and(|file| file.digest == digest("")),
            (None, old) => old.as_ref().is_some_and(|old| old.content().is_ok_and(|content| content.is_empty())),
        };
        let uses_name = |path: &String| {
            let is_added = change.new.as_ref() == Some(path);
            let was_missing = match tree {
                ObservedTree::WithAll => false,
                ObservedTree::WithNone => true,
                ObservedTree::Present => !is_added,
                ObservedTree::MergeBase => is_added,
            };
            let is_walked = is_inside(path, project) || is_inside(project, parent(path));
            let is_listed = self.opened.contains(parent(path)) && !name_of(path).starts_with('.');
            was_missing && self.looked_up.contains(path.as_str())
                || is_listed && (!is_walked || is_link(path) || is_empty())
        };
        !self.is_complete
            || change.names().any(|path| {
                self.opened.contains(path.as_str()) || is_link(path) && self.looked_up.contains(path.as_str())
            })
            || !is_edit(change) && change.names().any(uses_name)
    }

    /// Returns whether the baseline has looked up a file that is added or deleted.
    pub fn has_looked_up(&self, change: &ChangedFile) -> bool {
        !is_edit(change) && change.names().any(|path| self.looked_up.contains(path.as_str()))
    }

    /// Returns whether the baseline could have gone another way with this file added or deleted, because it has listed
    /// or looked for a folder above it.
    pub fn is_near(&self, change: &ChangedFile) -> bool {
        let is_used = |folder| self.opened.contains(folder) || folder != "." && self.looked_up.contains(folder);
        self.has_looked_up(change) || !is_edit(change) && change.names().flat_map(|it| parent_folders(it)).any(is_used)
    }
}

/// Returns whether a file has the same path before and after a change.
pub(super) fn is_edit(change: &ChangedFile) -> bool {
    change.old.as_ref().map(|old| &old.path) == change.new.as_ref()
}
