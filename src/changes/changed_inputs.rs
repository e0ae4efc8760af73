//! Finds out which of the changed files a project's build and tests read, with as few baselines as it can.

use std::collections::BTreeMap;

use anyhow::Result;

use super::change_set::ChangeSet;
use super::reads::{BaselineReads, ObservedTree, is_edit};
use super::test_reach::summary_of;
use crate::cache::{FileIndex, ResultsDatabase};
use crate::discovery::ConfiguredProject;
use crate::model::{ObservedInputs, is_inside};
use crate::system::ChangedFile;

/// Tells what projects read in a version of the tree.
pub trait ReadsProvider {
    /// Returns the database that holds the projects' traces.
    fn database(&mut self) -> &mut ResultsDatabase;

    /// Returns what a project reads in the tree that `index` describes, if that is known without a baseline.
    fn stored_reads(&mut self, configured: &ConfiguredProject, index: &FileIndex) -> Option<ObservedInputs>;

    /// Returns what each project reads once these changes are undone, or `None` if its baseline then fails.
    fn reads(&mut self, projects: &[&ConfiguredProject], undone: &[ChangedFile])
    -> Result<Vec<Option<ObservedInputs>>>;
}

/// The search for the changed files that one project reads.
struct InputSearch<'a> {
    configured: &'a ConfiguredProject,
    /// The files that it may read.
    undecided: Vec<ChangedFile>,
    /// The files that count as read.
    read: Vec<ChangedFile>,
    /// Whether the files count only because its reads cannot be observed.
    is_assumed: bool,
}

impl ChangeSet {
    /// Counts the changed files that a project's build or tests read as changes to its tests. Returns notes for the user.
    pub fn add_changed_inputs(
        &mut self,
        projects: &[ConfiguredProject],
        index: &FileIndex,
        provider: &mut dyn ReadsProvider,
    ) -> Result<Vec<String>> {
        let mut searches = Vec::new();
        for configured in projects {
            let Some(undecided) = self.possible_inputs.remove(&configured.id()) else { continue };
            if !self.widens_whole_project(configured, provider.database(), index) {
                searches.push(InputSearch { configured, undecided, read: Vec::new(), is_assumed: false });
            }
        }
        if !searches.is_empty() {
            self.search_at_merge_base(&mut searches, index, provider);
            self.search_by_baselines(&mut searches, index, provider)?;
        }
        Ok(searches.into_iter().flat_map(|search| self.conclude(search)).collect())
    }

    /// Uses the stored records of the merge base. A baseline that met no changed file would still go the same way.
    fn search_at_merge_base(&self, searches: &mut [InputSearch], index: &FileIndex, provider: &mut dyn ReadsProvider) {
        let base = index.without(&self.files);
        for search in searches {
            let Some(observed) = provider.stored_reads(search.configured, &base) else { continue };
            let (reads, project) = (BaselineReads::new(&observed), search.configured.path());
            search.take_used(&reads, ObservedTree::MergeBase, index);
            let is_met = |change| reads.uses(change, ObservedTree::MergeBase, project, index) || reads.is_near(change);
            if !self.files.iter().any(is_met) {
                search.undecided.clear();
            }
        }
    }

    /// Observes the tests with the deleted files put back, and again with the added ones left out if their existence
    /// alone may matter. New tests are left out of both, since what only they read can lose no kill.
    fn search_by_baselines(
        &self,
        searches: &mut [InputSearch],
        index: &FileIndex,
        provider: &mut dyn ReadsProvider,
    ) -> Result<()> {
        let mut with_failed_baseline = Vec::new();
        let mut open: Vec<&mut InputSearch> = searches.iter_mut().collect();
        for tree in [ObservedTree::WithAll, ObservedTree::WithNone, ObservedTree::Present] {
            if tree == ObservedTree::Present {
                open = std::mem::take(&mut with_failed_baseline);
            }
            open.retain(|search| !search.undecided.is_empty());
            let undone = self.undone_in(tree, &open);
            let all_reads = provider.reads(&Vec::from_iter(open.iter().map(|search| search.configured)), &undone)?;
            for (search, observed) in std::mem::take(&mut open).into_iter().zip(all_reads) {
                match (observed.as_ref().map(BaselineReads::new), tree) {
                    (Some(reads), _) => {
                        search.take_used(&reads, tree, index);
                        search.settle(&reads, tree);
                        open.push(search);
                    }
                    // The tests pass with these files, and fail without them.
                    (None, ObservedTree::WithNone) => search.read.append(&mut search.undecided),
                    (None, _) if !undone.is_empty() => with_failed_baseline.push(search),
                    (None, _) => {}
                }
            }
        }
        Ok(())
    }

    /// Returns the changes to undo in the working tree to get such a tree.
    fn undone_in(&self, tree: ObservedTree, searches: &[&mut InputSearch]) -> Vec<ChangedFile> {
        let moved = searches.iter().flat_map(|search| &search.undecided).filter(|change| !is_edit(change));
        let moved: BTreeMap<Vec<&String>, &ChangedFile> = moved.map(|it| (it.names().collect(), it)).collect();
        let new_tests = self.new_tests.iter().filter(|_| moved.values().any(|change| change.new.is_some())).cloned();
        match tree {
            ObservedTree::WithAll => {
                let deleted = moved.values().filter(|change| change.old.is_some());
                deleted.map(|change| ChangedFile { old: change.old.clone(), new: None }).chain(new_tests).collect()
            }
            ObservedTree::WithNone => {
                let added = moved.values().filter(|change| change.new.is_some());
                added.map(|change| ChangedFile { old: None, new: change.new.clone() }).chain(new_tests).collect()
            }
            ObservedTree::Present => Vec::new(),
            ObservedTree::MergeBase => self.files.clone(),
        }
    }

    /// Stores what a search has found, and returns its notes. Files are still undecided only if the baseline fails.
    fn conclude(&mut self, InputSearch { configured, undecided, mut read, is_assumed }: InputSearch) -> Vec<String> {
        let (project, mut notes) = (configured.path(), Vec::new());
        if !read.is_empty() {
            let reason =
                if is_assumed { "not all that they read can be observed" } else { "they or their build read it" };
            let files = summary_of(&read);
            notes.push(format!("The change to {files} counts as one to the tests of `{project}`, since {reason}."));
        }
        // The run then reports why the project fails.
        if undecided.iter().flat_map(ChangedFile::names).any(|path| is_inside(path, project)) {
            read.extend(undecided);
        } else if !undecided.is_empty() {
            let files = summary_of(&undecided);
            notes
                .push(format!("The baseline of `{project}` fails, so it is not known whether its tests read {files}."));
        }
        self.count_as_read(configured, read);
        notes
    }
}

impl InputSearch<'_> {
    /// Counts the undecided files that a baseline has used.
    fn take_used(&mut self, reads: &BaselineReads, tree: ObservedTree, index: &FileIndex) {
        let project = self.configured.path();
        self.read.extend(self.undecided.extract_if(.., |change| reads.uses(change, tree, project, index)));
        self.is_assumed |= !reads.is_complete;
    }

    /// Leaves undecided only what a baseline that has passed cannot rule out.
    fn settle(&mut self, reads: &BaselineReads, tree: ObservedTree) {
        if tree == ObservedTree::Present {
            // No baseline has shown whether the tests would find a deleted file in a folder that they list.
            self.read.extend(self.undecided.extract_if(.., |change| change.old.is_some() && reads.is_near(change)));
        }
        self.undecided.retain(|change| tree == ObservedTree::WithAll && reads.has_looked_up(change));
    }
}
