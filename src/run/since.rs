//! The scope of `--since`: the mutants on changed lines, and those that a changed test reaches or used to reach.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use super::discover::settings_of;
use super::inventory::Inventory;
use super::lines::LineMap;
use super::test_changes::{self, Surroundings};
use super::{Collected, ConfiguredProject, Options, ProjectRule};
use crate::model::{Mutant, ProjectSettings};
use crate::store::CacheInputs;
use crate::system::{self, ChangedFile, Digester, OldFile};

pub struct Since {
    pub(super) reference: String,
    pub(super) changes: Vec<ChangedFile>,
    /// By the projects' keys, for those that have any.
    tests: HashMap<String, Vec<ChangedFile>>,
    /// By the same keys, for the projects whose tests polymut was told to run in another way.
    pub(super) old_settings: HashMap<String, ProjectSettings>,
    /// For each changed source, by its new name: its old one, and its lines.
    sources: HashMap<String, (Option<String>, LineMap)>,
}

impl Since {
    pub fn new(root: &Path, reference: &str) -> Result<Self> {
        let changes = system::changes_since(root, reference)?;
        let (tests, old_settings, sources) = Default::default();
        Ok(Self { reference: reference.to_owned(), changes, tests, old_settings, sources })
    }

    /// Reads what the changes mean to these projects.
    pub fn study(&mut self, projects: &[ConfiguredProject], options: &Options) -> Result<()> {
        let (around, tree) = (Surroundings::new(options, projects), options.snapshot.tree());
        for found in projects {
            let tests = test_changes::of(found, &self.changes, &around)?;
            self.tests.extend((!tests.is_empty()).then(|| (found.key(), tests)));
        }
        let sources: HashSet<&String> = projects.iter().flat_map(|found| &found.project.sources).collect();
        for change @ ChangedFile { old, new } in &self.changes {
            let Some(path) = new.as_ref().filter(|path| sources.contains(path)) else { continue };
            // One that cannot be read is named when its mutants are made.
            let now = std::fs::read_to_string(tree.join(path)).unwrap_or_default();
            let lines = LineMap::new(&change.old_text()?, &now);
            self.sources.insert(path.clone(), (old.as_ref().map(|old| old.path.clone()), lines));
        }
        Ok(())
    }

    /// Follows `study`. `read` gives the rules in an earlier text of the configuration `file`.
    pub fn study_settings(
        &mut self,
        projects: &[ConfiguredProject],
        file: &str,
        read: impl FnOnce(&str) -> Option<Vec<ProjectRule>>,
    ) -> Result<()> {
        let Some(change) = self.change_of(file).map(|(change, _)| change.clone()) else { return Ok(()) };
        let Some(rules) = read(&change.old_text()?) else { return Ok(()) };
        for found in projects {
            let (now, old) =
                (&found.project.settings, settings_of(&rules, &found.project.path, found.project.language));
            let old = ProjectSettings { serial: now.serial, least_score: now.least_score, ..old };
            if found.exists_with(&old) && old != *now {
                self.tests.entry(found.key()).or_default().push(change.clone());
                self.old_settings.insert(found.key(), old);
            }
        }
        Ok(())
    }

    /// A file's text at the merge base, unless it is as it was. That of a new file is empty.
    pub fn old_text(&self, path: &str) -> Result<Option<String>> {
        let Some(change) = self.changes.iter().find(|change| change.names().any(|name| name == path)) else {
            return Ok(None);
        };
        change.old_text().map(Some)
    }

    pub fn changed_files(&self) -> impl Iterator<Item = &String> {
        self.changes.iter().filter_map(|change| change.new.as_ref())
    }

    /// By the name that the file had at the merge base.
    fn change_of(&self, path: &str) -> Option<(&ChangedFile, &OldFile)> {
        self.changes.iter().find_map(|change| Some((change, change.old.as_ref().filter(|old| old.path == path)?)))
    }

    /// Whether these grounds have the project's code and tests as the merge base has them.
    pub(super) fn is_merge_base(
        &self,
        grounds: &CacheInputs,
        found: &ConfiguredProject,
        inventory: &Inventory,
        digester: &Digester,
    ) -> bool {
        let added: HashSet<&String> = self.changes.iter().filter_map(|change| change.new.as_ref()).collect();
        let mut files = grounds.iter().filter(|(path, _)| test_changes::steers_tests(found, path));
        files.all(|(path, digest)| match self.change_of(path) {
            Some((_, old)) => old.content().is_ok_and(|content| digester.of_content(&content) == *digest),
            None => added.contains(path) || inventory.get(path).is_some_and(|item| item.digest == *digest),
        })
    }

    pub fn may_affect(&self, found: &ConfiguredProject, file: &str) -> bool {
        self.sources.contains_key(file) || self.tests.contains_key(&found.key())
    }

    /// Keeps the mutants on changed lines, and all that a changed test could reach.
    pub fn narrow(&self, collected: &mut Collected) {
        for (found, mutants) in &mut collected.projects {
            let has_changed_tests = self.tests.contains_key(&found.key());
            mutants.retain(|mutant| self.touches(mutant) || has_changed_tests && mutant.skip.is_none());
        }
    }

    pub(super) fn touches(&self, mutant: &Mutant) -> bool {
        self.sources.get(&mutant.source.path).is_some_and(|(_, lines)| lines.touches(mutant))
    }

    /// The file and the line on which a mutant stood, if it did.
    pub(super) fn old_place<'a>(&'a self, mutant: &'a Mutant) -> Option<(&'a str, usize)> {
        match self.sources.get(&mutant.source.path) {
            Some((old, lines)) => Some((old.as_deref()?, lines.old_line(mutant.line())?)),
            None => Some((&mutant.source.path, mutant.line())),
        }
    }

    pub(super) fn changed_tests(&self, found: &ConfiguredProject) -> Option<&[ChangedFile]> {
        self.tests.get(&found.key()).map(Vec::as_slice)
    }
}
