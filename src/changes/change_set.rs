//! The scope of `--since`: the mutants on changed lines, and those that a changed test reaches or used to reach.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use super::changed_tests::{ChangedTestFinder, affects_tests};
use super::lines::LineMap;
use super::test_reach::ChangedTestEvidence;
use crate::adapter::Language;
use crate::cache::{CacheInputs, CacheKey, FileIndex, RepositorySnapshot, ResultsDatabase};
use crate::config::{CONFIG_FILE, Config, settings_of};
use crate::discovery::{ConfiguredProject, Languages, MutantSet, comparable_source};
use crate::model::{Mutant, ProjectSettings, Source};
use crate::system::{self, ChangedFile, OldFile};

/// The differences between the working tree and its merge base with a git reference.
pub struct ChangeSet {
    /// The git reference as the user gave it.
    pub reference: String,
    pub(super) files: Vec<ChangedFile>,
    /// By project id, the changed files that could make the project's tests notice less.
    changed_tests: HashMap<String, Vec<ChangedFile>>,
    /// By project id, the settings at the merge base, where `polymut.toml` now runs the tests in another way.
    pub(super) old_settings: HashMap<String, ProjectSettings>,
    /// For each changed source file, by its new path: its old path and its line map.
    changed_sources: HashMap<String, (Option<String>, LineMap)>,
}

impl ChangeSet {
    /// Asks git for the changed files.
    pub fn new(root: &Path, reference: &str) -> Result<Self> {
        let files = system::changes_since(root, reference)?;
        let (changed_tests, old_settings, changed_sources) = Default::default();
        Ok(Self { reference: reference.to_owned(), files, changed_tests, old_settings, changed_sources })
    }

    /// Works out which sources and tests of these projects have changed. The methods that take a project or a mutant
    /// rely on it.
    pub fn analyse(&mut self, projects: &[ConfiguredProject], snapshot: &RepositorySnapshot) -> Result<()> {
        let (finder, tree) = (ChangedTestFinder::new(snapshot, projects), snapshot.tree());
        for configured in projects {
            let changed_tests = finder.find(configured, &self.files)?;
            for file in changed_tests.iter().flat_map(ChangedFile::names) {
                tracing::debug!(project = configured.path(), file, "counts as a change to the tests");
            }
            self.changed_tests.extend((!changed_tests.is_empty()).then(|| (configured.id(), changed_tests)));
        }
        let languages = projects.iter().flat_map(|it| it.project.sources.iter().map(|file| (file, it.language)));
        let languages: HashMap<&String, &dyn Language> = languages.collect();
        for change @ ChangedFile { old, new } in &self.files {
            let Some((&path, &language)) = new.as_ref().and_then(|it| languages.get_key_value(it)) else { continue };
            // An unreadable file is reported when its mutants are generated.
            let now = comparable_source(language, tree, path, &std::fs::read(tree.join(path)).unwrap_or_default());
            let lines = LineMap::new(&old_source(change, language, tree, path)?.text, &now.text);
            self.changed_sources.insert(path.clone(), (old.as_ref().map(|old| old.path.clone()), lines));
        }
        self.analyse_settings(projects, snapshot.languages)
    }

    /// Counts a changed `[[project]]` table as a change to that project's tests.
    fn analyse_settings(&mut self, projects: &[ConfiguredProject], languages: Languages) -> Result<()> {
        let Some(change) = self.change_of(CONFIG_FILE).map(|(change, _)| change.clone()) else { return Ok(()) };
        let Ok(Config { rules, .. }) = Config::parse(&change.old_text()?, &languages.names()) else { return Ok(()) };
        for configured in projects {
            let (now, old) = (
                &configured.project.settings,
                settings_of(&rules, &configured.project.path, configured.project.language),
            );
            let old = ProjectSettings { serial: now.serial, min_score: now.min_score, ..old };
            if configured.exists_with(&old) && old != *now {
                self.changed_tests.entry(configured.id()).or_default().push(change.clone());
                self.old_settings.insert(configured.id(), old);
            }
        }
        Ok(())
    }

    /// Returns a file's text at the merge base, or `None` if it is unchanged. For a new file the text is empty.
    pub fn old_text(&self, path: &str) -> Result<Option<String>> {
        let Some(change) = self.files.iter().find(|change| change.names().any(|name| name == path)) else {
            return Ok(None);
        };
        change.old_text().map(Some)
    }

    /// Returns a source file as it was at the merge base, or `None` if it is unchanged. A new file's text is empty.
    pub fn old_source(&self, language: &dyn Language, tree: &Path, path: &str) -> Result<Option<Source>> {
        let change = self.files.iter().find(|change| change.new.as_deref() == Some(path));
        change.map(|change| old_source(change, language, tree, path)).transpose()
    }

    /// Returns the files that are added, changed, renamed or deleted.
    pub fn files(&self) -> &[ChangedFile] {
        &self.files
    }

    /// Iterates over the paths of the files that are new or changed.
    pub fn changed_files(&self) -> impl Iterator<Item = &String> {
        self.files.iter().filter_map(|change| change.new.as_ref())
    }

    /// Finds a change by the path that its file had at the merge base.
    fn change_of(&self, path: &str) -> Option<(&ChangedFile, &OldFile)> {
        self.files.iter().find_map(|change| Some((change, change.old.as_ref().filter(|old| old.path == path)?)))
    }

    /// Returns whether these cache inputs hold the project's code and tests as they were at the merge base.
    fn is_merge_base(&self, inputs: &CacheInputs, configured: &ConfiguredProject, index: &FileIndex) -> bool {
        let added: HashSet<&String> = self.files.iter().filter_map(|change| change.new.as_ref()).collect();
        let patterns = index.snapshot.languages.test_patterns();
        let mut files = inputs.iter().filter(|(path, _)| affects_tests(configured, &patterns, path));
        files.all(|(path, digest)| match self.change_of(path) {
            Some((_, old)) => {
                old.content().is_ok_and(|content| index.snapshot.digester.of_content(&content) == *digest)
            }
            None => added.contains(path) || index.get(path).is_some_and(|indexed| indexed.digest == *digest),
        })
    }

    /// Returns whether the change can affect any mutant in this source file.
    pub fn may_affect(&self, configured: &ConfiguredProject, file: &str) -> bool {
        self.changed_sources.contains_key(file) || self.changed_tests.contains_key(&configured.id())
    }

    /// Keeps only the mutants on changed lines, and those of projects whose tests have changed.
    pub fn narrow(&self, mutant_set: &mut MutantSet) {
        for (configured, mutants) in &mut mutant_set.projects {
            let has_changed_tests = self.changed_tests.contains_key(&configured.id());
            mutants.retain(|mutant| self.touches(mutant) || has_changed_tests && mutant.skip.is_none());
        }
    }

    /// Returns whether a mutant is on a changed line.
    pub fn touches(&self, mutant: &Mutant) -> bool {
        self.changed_sources.get(&mutant.source.path).is_some_and(|(_, lines)| lines.touches(mutant))
    }

    /// Returns the file and line that a mutant had at the merge base, if its line existed there.
    pub(super) fn old_position<'a>(&'a self, mutant: &'a Mutant) -> Option<(&'a str, usize)> {
        match self.changed_sources.get(&mutant.source.path) {
            Some((old, lines)) => Some((old.as_deref()?, lines.old_line(mutant.line())?)),
            None => Some((&mutant.source.path, mutant.line())),
        }
    }

    /// Looks up what the project's changed tests reach in stored traces. Returns `None` if none of its tests changed.
    /// `key` is the project's cache key in this run.
    pub fn changed_test_evidence(
        &self,
        configured: &ConfiguredProject,
        key: CacheKey,
        database: &mut ResultsDatabase,
        index: &FileIndex,
    ) -> Option<ChangedTestEvidence> {
        let changed = self.changed_tests.get(&configured.id())?;
        let (now, mut before): (Vec<_>, Vec<_>) =
            database.traces(&configured.id()).into_iter().partition(|trace| trace.key == key);
        before.retain(|trace| self.is_merge_base(&trace.inputs, configured, index));
        Some(ChangedTestEvidence::new(changed, before, now, index.snapshot.tree()))
    }
}

/// Decodes the version of a changed source at the merge base, under its present path.
fn old_source(change: &ChangedFile, language: &dyn Language, tree: &Path, path: &str) -> Result<Source> {
    let content = change.old.as_ref().map(OldFile::content).transpose()?.unwrap_or_default();
    Ok(comparable_source(language, tree, path, &content))
}
