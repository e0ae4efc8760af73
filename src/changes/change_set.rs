//! The scope of `--since`: the mutants on changed lines, and those that a changed test reaches or used to reach.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::changed_tests::{ChangeClassifier, ChangeRole, affects_tests};
use super::lines::LineMap;
use super::test_reach::ChangedTestEvidence;
use crate::adapter::Language;
use crate::cache::{CacheInputs, CacheKey, FileIndex, ResultsDatabase, is_known_input};
use crate::config::{CONFIG_FILE, Config, settings_of};
use crate::discovery::{ConfiguredProject, Languages, MutantSet, comparable_source};
use crate::model::{Mutant, ProjectSettings, Source, is_inside, join, parent, relative_to};
use crate::system::{self, ChangedFile, OldFile};

/// How many symbolic links in a row are followed to a settings file.
const MAX_LINKS: usize = 40;

/// The differences between the working tree and its merge base with a git reference.
pub struct ChangeSet {
    /// The git reference as the user gave it.
    pub reference: String,
    root: PathBuf,
    pub(super) files: Vec<ChangedFile>,
    /// By project id, the changed files that could make the project's tests notice less.
    changed_tests: HashMap<String, Vec<ChangedFile>>,
    /// The ids of the projects for which `changed_tests` has files because they were seen to be read.
    with_changed_inputs: HashSet<String>,
    /// By project id, the changed files that count if its build or its tests read them.
    pub(super) possible_inputs: HashMap<String, Vec<ChangedFile>>,
    /// The new files that hold tests.
    pub(super) new_tests: Vec<ChangedFile>,
    /// By project id, the settings at the merge base, where `polymut.toml` now runs the tests in another way.
    pub(super) old_settings: HashMap<String, ProjectSettings>,
    /// For each changed source file, by its new path: its old path and its line map.
    changed_sources: HashMap<String, (Option<String>, LineMap)>,
}

impl ChangeSet {
    /// Asks git for the changed files.
    pub fn new(root: &Path, reference: &str) -> Result<Self> {
        let files = system::changes_since(root, reference)?;
        let (changed_tests, with_changed_inputs, possible_inputs, new_tests, old_settings, changed_sources) =
            Default::default();
        Ok(Self {
            reference: reference.to_owned(),
            root: root.to_owned(),
            files,
            changed_tests,
            with_changed_inputs,
            possible_inputs,
            new_tests,
            old_settings,
            changed_sources,
        })
    }

    /// Works out which sources and tests of these `projects` have changed. The methods that take a project or a mutant
    /// rely on it. `all_projects` also has those that are not in scope.
    pub fn analyse(
        &mut self,
        projects: &[ConfiguredProject],
        all_projects: &[ConfiguredProject],
        index: &FileIndex,
    ) -> Result<()> {
        let (classifier, tree) = (ChangeClassifier::new(index, all_projects), index.snapshot.tree());
        for change in &self.files {
            let roles = classifier.roles(change, projects)?;
            self.new_tests.extend(roles.contains(&ChangeRole::NewTest).then(|| change.clone()));
            for (configured, role) in projects.iter().zip(roles) {
                let files = match role {
                    ChangeRole::Test => &mut self.changed_tests,
                    ChangeRole::PossibleInput => &mut self.possible_inputs,
                    ChangeRole::NewTest | ChangeRole::Unrelated => continue,
                };
                let file = change.names().last();
                tracing::debug!(project = configured.path(), file, ?role, "may be a change to the tests");
                files.entry(configured.id()).or_default().push(change.clone());
            }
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
        self.analyse_settings(projects, index.snapshot.languages)
    }

    /// Counts all lines of these renamed sources as new.
    pub fn count_as_new(&mut self, files: &[String]) {
        for (_, (old_path, lines)) in self.changed_sources.iter_mut().filter(|(path, _)| files.contains(path)) {
            *old_path = None;
            lines.forget_old_lines();
        }
    }

    /// Returns the place to which the change moves a folder, judging by the first file that keeps its path inside it.
    pub fn new_place_of(&self, folder: &str) -> Option<String> {
        let is_gone = !self.root.join(folder).exists();
        self.files.iter().filter(|_| is_gone).find_map(|change| {
            let old = change.old.as_ref().filter(|old| is_inside(&old.path, folder))?;
            let place = change.new.as_ref()?.strip_suffix(relative_to(&old.path, folder))?;
            Some(join(".", place))
        })
    }

    /// Counts changed files that a project's build or tests read as changes to its tests.
    pub(super) fn count_as_read(&mut self, configured: &ConfiguredProject, files: Vec<ChangedFile>) {
        if !files.is_empty() {
            self.with_changed_inputs.insert(configured.id());
            self.changed_tests.entry(configured.id()).or_default().extend(files);
        }
    }

    /// Returns whether the changed tests bring all of a project's mutants into scope, for lack of a stored trace.
    pub(super) fn widens_whole_project(
        &self,
        configured: &ConfiguredProject,
        database: &mut ResultsDatabase,
        index: &FileIndex,
    ) -> bool {
        let evidence = self.changed_test_evidence(configured, CacheKey::default(), database, index);
        evidence.is_some_and(|evidence| !evidence.has_trace_of_merge_base())
    }

    /// Counts a changed `[[project]]` table as a change to that project's tests.
    fn analyse_settings(&mut self, projects: &[ConfiguredProject], languages: Languages) -> Result<()> {
        let Some((change, Some(old_text))) = self.change_behind(CONFIG_FILE)? else { return Ok(()) };
        let Ok(Config { rules, .. }) = Config::parse(&old_text, &languages.names()) else { return Ok(()) };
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

    /// Returns the text that this path gave at the merge base, or `None` if it is unchanged. If there was no such file,
    /// the text is empty, even where another file has been renamed to it.
    pub fn old_text(&self, path: &str) -> Result<Option<String>> {
        Ok(self.change_behind(path)?.map(|(_, text)| text.unwrap_or_default()))
    }

    /// Follows a path through the links of the merge base. Returns the first change on the way, and the text at its end.
    fn change_behind(&self, path: &str) -> Result<Option<(ChangedFile, Option<String>)>> {
        let (mut path, mut first) = (path.to_owned(), None::<&ChangedFile>);
        for _ in 0..MAX_LINKS {
            let old = self.change_of(&path);
            let change =
                old.map(|(change, _)| change).or_else(|| self.files.iter().find(|it| it.new.as_ref() == Some(&path)));
            first = first.or(change);
            let ends_with = |text| Ok(first.cloned().map(|first| (first, text)));
            let target = match old {
                Some((change, old)) if old.is_link => change.old_text()?,
                Some((change, _)) => return ends_with(Some(change.old_text()?)),
                None if change.is_some() => return ends_with(None),
                None => match std::fs::read_link(self.root.join(&path)) {
                    Ok(target) => system::with_slashes(&target),
                    Err(_) => return ends_with(std::fs::read_to_string(self.root.join(&path)).ok()),
                },
            };
            path = join(parent(&path), &target);
        }
        Ok(first.cloned().map(|first| (first, None)))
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

    /// Returns whether these known inputs hold the project's code and tests as the index of the merge base has them.
    fn is_merge_base(&self, inputs: &CacheInputs, configured: &ConfiguredProject, base: &FileIndex) -> bool {
        let patterns = base.snapshot.languages.test_patterns();
        let changed = self.changed_tests.get(&configured.id()).into_iter().flatten();
        let changed: HashSet<&str> = changed.filter_map(|change| Some(change.old.as_ref()?.path.as_str())).collect();
        // A changed test elsewhere is no known input, so nothing shows which version of it was traced.
        let matters = |path: &&str| {
            changed.contains(path) || is_known_input(configured, path) && affects_tests(configured, &patterns, path)
        };
        let wanted = base.storable_digests(base.paths().filter(matters));
        // A run of the working tree may have had the change's new files too, which only widens its trace.
        let is_expected = |path: &str| wanted.contains_key(path) || self.changed_files().any(|new| new == path);
        wanted.iter().all(|(path, digest)| inputs.get(path) == Some(digest))
            && inputs.keys().map(String::as_str).filter(matters).all(is_expected)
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
        if !before.is_empty() {
            let base = index.without(&self.files);
            before.retain(|trace| self.is_merge_base(&trace.inputs, configured, &base));
        }
        let has_changed_inputs = self.with_changed_inputs.contains(&configured.id());
        Some(ChangedTestEvidence::new(changed, has_changed_inputs, before, now, index.snapshot.tree()))
    }
}

/// Decodes the version of a changed source at the merge base, under its present path.
fn old_source(change: &ChangedFile, language: &dyn Language, tree: &Path, path: &str) -> Result<Source> {
    let content = change.old.as_ref().map(OldFile::content).transpose()?.unwrap_or_default();
    Ok(comparable_source(language, tree, path, &content))
}
