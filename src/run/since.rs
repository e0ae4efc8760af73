//! The scope of `--since`: the mutants on changed lines, and those that a changed test reaches or used to reach.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use super::inventory::name_of;
use super::lines::LineMap;
use super::test_changes::{self, Surroundings, TestChange};
use super::{Collected, Discovered, Languages, Options};
use crate::model::{Mutant, Reaches};
use crate::store::{Basis, StoredTrace};
use crate::system::{self, ChangedFile};

pub struct Since {
    pub(super) reference: String,
    pub(super) changes: Vec<ChangedFile>,
    /// By the projects' keys, for those that have any.
    tests: HashMap<String, Vec<TestChange>>,
    /// For each changed source, by its new name: its old one, and its lines.
    sources: HashMap<String, (Option<String>, LineMap)>,
}

impl Since {
    pub fn new(root: &Path, reference: &str) -> Result<Self> {
        let changes = system::changes_since(root, reference)?;
        Ok(Self { reference: reference.to_owned(), changes, tests: HashMap::new(), sources: HashMap::new() })
    }

    /// Reads what the changes mean to these projects, whose files are in `tree`.
    pub fn study(&mut self, projects: &[Discovered], tree: &Path, languages: Languages) -> Result<()> {
        let around = Surroundings { tree, languages, projects };
        for found in projects {
            let tests = test_changes::of(found, &self.changes, &around)?;
            self.tests.extend((!tests.is_empty()).then(|| (found.key(), tests)));
        }
        let sources: HashSet<&String> = projects.iter().flat_map(|found| &found.project.sources).collect();
        for ChangedFile { old, new } in &self.changes {
            let Some(path) = new.as_ref().filter(|path| sources.contains(path)) else { continue };
            let before = old.as_ref().map(|old| old.content()).transpose()?.unwrap_or_default();
            // One that cannot be read is named when its mutants are made.
            let now = std::fs::read_to_string(tree.join(path)).unwrap_or_default();
            let lines = LineMap::new(&String::from_utf8_lossy(&before), &now);
            self.sources.insert(path.clone(), (old.as_ref().map(|old| old.path.clone()), lines));
        }
        Ok(())
    }

    pub fn may_affect(&self, found: &Discovered, file: &str) -> bool {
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

    pub(super) fn changed_tests(&self, found: &Discovered) -> Option<&[TestChange]> {
        self.tests.get(&found.key()).map(Vec::as_slice)
    }
}

/// What stored traces say of one project's changed tests.
pub(super) struct Evidence {
    /// The changed files, and the tests that name one of them.
    pub tests: BTreeSet<String>,
    /// The traces that were taken with each changed file as it was, and in which each held tests.
    before: Vec<Reaches>,
    now: Vec<Reaches>,
    are_all_gone: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Reached,
    /// No trace says whether the tests used to reach it.
    Unknown,
    /// They did not, and only a new trace can say whether they do.
    Open,
    Apart,
}

impl Evidence {
    pub fn new(changes: &[TestChange], traces: Vec<StoredTrace>, basis: Basis, options: &Options) -> Self {
        let digests: Vec<String> = changes.iter().map(|it| options.digester.of_content(&it.old_content)).collect();
        let is_from_before = |trace: &StoredTrace| {
            changes.iter().zip(&digests).all(|(change, digest)| {
                let held_tests = |path| trace.grounds.get(path) == Some(digest) && trace.reaches.files.contains(path);
                change.file.old.as_ref().is_some_and(|old| held_tests(&old.path))
            })
        };
        let (now, others): (Vec<_>, Vec<_>) = traces.into_iter().partition(|trace| trace.basis == basis);
        let before: Vec<Reaches> = others.into_iter().filter(is_from_before).map(|trace| trace.reaches).collect();

        let mut tests: BTreeSet<String> = changes.iter().flat_map(TestChange::names).cloned().collect();
        let stems: Vec<&str> = changes.iter().flat_map(TestChange::names).map(|path| stem(path)).collect();
        let names_one = |file: &&String| {
            let text = std::fs::read_to_string(options.snapshot.tree().join(file)).unwrap_or_default();
            // A source is named by its users for its code, and not for its tests.
            let is_helper = |stem: &&str| stem.to_lowercase().contains("test") && stem.len() > "tests".len();
            stems.iter().copied().filter(is_helper).any(|stem| text.contains(stem))
        };
        let files: BTreeSet<&String> = before.iter().flat_map(|reaches| &reaches.files).collect();
        tests.extend(files.into_iter().filter(names_one).cloned());
        let are_all_gone = tests.iter().all(|test| !options.snapshot.tree().join(test).exists());
        Self { tests, before, now: now.into_iter().map(|trace| trace.reaches).collect(), are_all_gone }
    }

    pub fn standing(&self, mutant: &str) -> Standing {
        let says = |traces: &[Reaches]| traces.iter().find_map(|trace| trace.is_reached_from(&self.tests, mutant));
        match (says(&self.before), says(&self.now)) {
            (None, _) => Standing::Unknown,
            (Some(true), _) | (_, Some(true)) => Standing::Reached,
            (_, None) if !self.are_all_gone => Standing::Open,
            _ => Standing::Apart,
        }
    }
}

fn stem(path: &str) -> &str {
    name_of(path).rsplit_once('.').map_or(path, |(stem, _)| stem)
}
