//! The change under review: which code it touches, and which projects there were before it.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::cache::RepositorySnapshot;
use crate::changes::{ChangeSet, LineMap};
use crate::config::{CONFIG_FILE, ProjectRule};
use crate::discovery::{
    ATTRIBUTES_FILE, ConfiguredProject, LARGEST_SOURCE, Repository, comparable_source, find_earlier_projects,
    read_source,
};
use crate::model::{Unjudged, UnjudgedKind, name_of};
use crate::mutate;
use crate::system::{ChangedFile, OldFile};

/// A change, with the repository as the change leaves it.
pub struct ReviewedChange<'a> {
    pub(super) changes: &'a ChangeSet,
    pub(super) repository: &'a Repository,
    snapshot: &'a RepositorySnapshot,
    /// The files that are new or changed, by their present paths.
    by_path: HashMap<&'a str, &'a ChangedFile>,
}

impl<'a> ReviewedChange<'a> {
    /// Indexes the change.
    pub fn new(changes: &'a ChangeSet, repository: &'a Repository, snapshot: &'a RepositorySnapshot) -> Self {
        let by_path = changes.files().iter().filter_map(|change| Some((change.new.as_deref()?, change))).collect();
        Self { changes, repository, snapshot, by_path }
    }

    /// Returns the folder in which the present files can be read.
    pub(super) fn tree(&self) -> &Path {
        self.snapshot.tree()
    }

    /// Returns the change to the file that now has this path.
    pub(super) fn change_to(&self, path: &str) -> Option<&'a ChangedFile> {
        self.by_path.get(path).copied()
    }

    /// Returns those of the entries that the change touches. Of a file's parts, only those with a new line are kept.
    pub fn touched(&self, entries: Vec<Unjudged>) -> Result<Vec<Unjudged>> {
        let mut touched = Vec::new();
        for mut entry in entries {
            let Some(change) = self.change_to(&entry.path) else { continue };
            if !entry.lines.is_empty() {
                let lines = self.line_map(&entry.path)?;
                entry.lines.retain(|&[first, last]| {
                    lines.as_ref().is_none_or(|lines| (first..=last).any(|line| lines.old_line(line).is_none()))
                });
                touched.extend((!entry.lines.is_empty()).then_some(entry));
            } else if !entry.kind.blocks_gates() || !self.is_only_moved(change)? {
                touched.push(entry);
            }
        }
        Ok(touched)
    }

    fn is_only_moved(&self, change: &ChangedFile) -> Result<bool> {
        let now = change.new.as_ref().and_then(|path| std::fs::read(self.tree().join(path)).ok());
        Ok(now.is_some() && now == change.old.as_ref().map(OldFile::content).transpose()?)
    }

    /// Compares a changed code file with its old version.
    fn line_map(&self, path: &str) -> Result<Option<LineMap>> {
        let (Some(language), Ok(content)) =
            (self.repository.languages.of_file(path), std::fs::read(self.tree().join(path)))
        else {
            return Ok(None);
        };
        let now = comparable_source(language, self.tree(), path, &content);
        Ok(self.changes.old_source(language, self.tree(), path)?.map(|old| LineMap::new(&old.text, &now.text)))
    }

    /// Returns whether a file would have mutants if it were a source, or may. With `on_new_lines`, only those count.
    pub(super) fn has_mutants(&self, path: &str, on_new_lines: bool) -> Result<bool> {
        let Some(language) = self.repository.languages.of_file(path) else { return Ok(false) };
        let is_small = self.tree().join(path).metadata().is_ok_and(|it| it.len() <= LARGEST_SOURCE);
        let source = is_small.then(|| read_source(language, self.tree(), path)).flatten();
        let mutation = source.and_then(|source| mutate::mutate(language.syntax(), &Arc::new(source)).ok());
        let Some(mutation) = mutation.filter(|mutation| mutation.unparsed.is_empty()) else { return Ok(true) };
        let lines = if on_new_lines { self.line_map(path)? } else { None };
        Ok(mutation.mutants.iter().any(|mutant| lines.as_ref().is_none_or(|lines| lines.touches(mutant))))
    }

    /// Returns the projects at the merge base, or `None` if the change cannot have altered what they are.
    pub(super) fn earlier_projects(&self, old_rules: &[ProjectRule]) -> Result<Option<Vec<ConfiguredProject>>> {
        let Repository { languages, scope, projects, unjudged, .. } = self.repository;
        let sources: HashSet<&String> = projects.iter().flat_map(|it| &it.project.sources).collect();
        let settings = languages.test_patterns().settings_file;
        let shapes_projects = |path: &String| {
            let mut names = languages.iter().flat_map(|it| [Some(it.manifest()), it.package_file()]).flatten();
            let is_own_setting = path == CONFIG_FILE || name_of(path) == ATTRIBUTES_FILE;
            is_own_setting || settings.is_match(path) || names.any(|name| name == name_of(path))
        };
        // The marker that skips a module stands in another source, so the module itself need not have changed.
        let has_skipped_module = unjudged.iter().any(|entry| entry.kind == UnjudgedKind::SkippedModule);
        let matters = |change: &ChangedFile| {
            let was_code = change.old.as_ref().is_some_and(|old| languages.of_file(&old.path).is_some());
            let is_no_source = change.new.as_ref().is_some_and(|path| !sources.contains(path) || scope.excludes(path));
            was_code && (is_no_source || has_skipped_module) || change.names().any(shapes_projects)
        };
        if !self.changes.files().iter().any(matters) {
            return Ok(None);
        }
        self.discover_earlier(old_rules).map(Some)
    }

    /// Returns the present paths of the sources that have been renamed, and were not judged under their old ones.
    pub(super) fn moved_into_sources(&self, old_rules: &[ProjectRule]) -> Result<Vec<String>> {
        let Repository { languages, scope, .. } = self.repository;
        let paths = self.changes.files().iter().filter_map(|it| Some((&it.old.as_ref()?.path, it.new.as_ref()?)));
        let moved = Vec::from_iter(paths.filter(|(old, new)| old != new && languages.of_file(new).is_some()));
        let earlier = if moved.is_empty() { Vec::new() } else { self.discover_earlier(old_rules)? };
        let sources: HashSet<&String> = earlier.iter().flat_map(|it| &it.project.sources).collect();
        let was_judged = |old: &String| sources.contains(old) && scope.includes(old) && !scope.excludes(old);
        Ok(moved.into_iter().filter(|(old, _)| !was_judged(old)).map(|(_, new)| new.clone()).collect())
    }

    fn discover_earlier(&self, old_rules: &[ProjectRule]) -> Result<Vec<ConfiguredProject>> {
        let (Repository { root, languages, scope, .. }, files) = (self.repository, self.changes.files());
        let earlier = self.snapshot.files.without(files)?;
        Ok(find_earlier_projects([root, earlier.tree()], files, *languages, scope, old_rules))
    }
}
