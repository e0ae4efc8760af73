//! A project's instrumented sources, which all of its suites and workers share.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::built_copies;
use crate::adapter::{InstrumentedCode, LineProbes, Placement, WorkerEnv};
use crate::model::Mutant;

/// The [`InstrumentedCode`] of a TypeScript or JavaScript project. All paths are relative to the root.
pub struct TypeScriptCode {
    mutants: Arc<[Mutant]>,
    placements: Vec<Placement>,
    /// The instrumented text of each source that has switches or probes.
    texts: BTreeMap<String, String>,
    line_probes: LineProbes,
    /// The files in `texts` that run with their original text.
    excluded: Mutex<BTreeSet<String>>,
    /// The repository's files that any suite has loaded in the baseline.
    loaded: Mutex<BTreeSet<String>>,
}

impl TypeScriptCode {
    /// Bundles the instrumenter's results. No file is excluded at first.
    pub(super) fn new(
        mutants: Arc<[Mutant]>,
        placements: Vec<Placement>,
        texts: BTreeMap<String, String>,
        line_probes: LineProbes,
    ) -> Self {
        Self { mutants, placements, texts, line_probes, excluded: Mutex::default(), loaded: Mutex::default() }
    }

    /// Returns the number of mutants. Probes with this number or a higher one are for line coverage.
    pub fn mutant_count(&self) -> usize {
        self.mutants.len()
    }

    /// Records files that a suite has loaded, for the check that tests do not run a built copy of the sources.
    pub fn record_loaded(&self, files: impl IntoIterator<Item = String>) {
        self.loaded.lock().unwrap().extend(files);
    }
}

impl InstrumentedCode for TypeScriptCode {
    fn placements(&self) -> Vec<Placement> {
        self.placements.clone()
    }

    fn line_probes(&self) -> LineProbes {
        self.line_probes.clone()
    }

    fn excludable_files(&self) -> Vec<String> {
        self.texts.keys().cloned().collect()
    }

    fn exclude_files(&self, env: &mut WorkerEnv, files: &BTreeSet<String>) -> Result<()> {
        let mut excluded = self.excluded.lock().unwrap();
        files.difference(&excluded).try_for_each(|path| env.sandbox.restore(path))?;
        excluded.difference(files).try_for_each(|path| env.sandbox.write(path, &self.texts[path]))?;
        excluded.clone_from(files);
        Ok(())
    }

    fn finish_baseline(&self, env: &mut WorkerEnv) -> Result<()> {
        Ok(built_copies::check(env, &self.loaded.lock().unwrap(), &self.mutants)?)
    }

    fn install(&self, env: &mut WorkerEnv) -> Result<()> {
        let excluded = self.excluded.lock().unwrap().clone();
        let mut included = self.texts.iter().filter(|(path, _)| !excluded.contains(*path));
        included.try_for_each(|(path, text)| env.sandbox.write(path, text))
    }
}
