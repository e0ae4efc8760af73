//! The [`Instrumenter`] for Python, and the instrumented code that its test runners share.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Result, ensure};

use super::protocol::{PythonFileProbes, PythonFileRequest, PythonSite};
use crate::adapter::{InstrumentedCode, Instrumenter, LineProbes, Placement, ProbeId, SiteProbes, WorkerEnv};
use crate::model::{Mutant, Source, by_file_including};

/// Chooses the files to instrument. The probes are inserted later, by the process that traces the tests, since the
/// compiled code stays in its memory.
pub struct PythonInstrumenter;

impl Instrumenter for PythonInstrumenter {
    fn instrument(
        &self,
        _env: &mut WorkerEnv,
        mutants: &Arc<[Mutant]>,
        measured: &[Arc<Source>],
    ) -> Result<Arc<dyn InstrumentedCode>> {
        let (files, mutants_by_file): (Vec<String>, Vec<Vec<usize>>) =
            by_file_including(measured, mutants).into_iter().map(|(source, own)| (source.path.clone(), own)).unzip();
        let mut positions = vec![(0, 0); mutants.len()];
        for (file, own) in mutants_by_file.iter().enumerate() {
            own.iter().enumerate().for_each(|(site, &mutant)| positions[mutant] = (file, site));
        }
        Ok(Arc::new(InstrumentedPython {
            mutants: mutants.clone(),
            files,
            mutants_by_file,
            positions,
            probes: OnceLock::new(),
            excluded: Mutex::default(),
        }))
    }
}

/// A project's files and mutants, and their probes once a guest has inserted them.
pub struct InstrumentedPython {
    pub mutants: Arc<[Mutant]>,
    /// The files to instrument, relative to the root. Messages to the guest name a file by its index here.
    pub files: Vec<String>,
    mutants_by_file: Vec<Vec<usize>>,
    /// For each mutant, the index of its file and its index among that file's sites.
    positions: Vec<(usize, usize)>,
    probes: OnceLock<Vec<PythonFileProbes>>,
    excluded: Mutex<BTreeSet<String>>,
}

impl InstrumentedPython {
    /// Returns what a guest needs to instrument the files in this sandbox.
    pub fn file_requests(&self, env: &WorkerEnv) -> Vec<PythonFileRequest<'_>> {
        let request = |(file, own): (&String, &Vec<usize>)| PythonFileRequest {
            path: env.path(file),
            mutants: own.iter().map(|&mutant| (&self.mutants[mutant]).into()).collect(),
        };
        self.files.iter().zip(&self.mutants_by_file).map(request).collect()
    }

    /// Stores a guest's answer to [`Self::file_requests`]. Every guest gives the same answer, so the first is kept.
    pub fn record_probes(&self, probes: Vec<PythonFileProbes>) -> Result<()> {
        ensure!(probes.len() == self.files.len(), "Python did not instrument every file");
        self.probes.get_or_init(|| probes);
        Ok(())
    }

    /// Returns the probes of each of [`Self::files`]. It is empty until [`Self::record_probes`] is called.
    pub fn file_probes(&self) -> &[PythonFileProbes] {
        self.probes.get().map_or(&[], Vec::as_slice)
    }

    /// Returns the index of a mutant's file.
    pub fn file_of(&self, mutant: usize) -> usize {
        self.positions[mutant].0
    }

    /// Returns the probes of a mutant's file and its own, unless that file could not be instrumented.
    pub fn site(&self, mutant: usize) -> Option<(&PythonFileProbes, &PythonSite)> {
        let (file, site) = self.positions[mutant];
        let file = self.file_probes().get(file)?;
        Some((file, file.sites.get(site)?))
    }

    /// Returns the files that must run without probes, relative to the root.
    pub fn excluded_files(&self) -> BTreeSet<String> {
        self.excluded.lock().unwrap().clone()
    }

    fn instrumented_files(&self) -> impl Iterator<Item = (&String, &PythonFileProbes)> {
        self.files.iter().zip(self.file_probes()).filter(|(_, probes)| probes.fallback_reason.is_none())
    }
}

impl InstrumentedCode for InstrumentedPython {
    fn placements(&self) -> Vec<Placement> {
        let function_entries: Vec<Arc<[ProbeId]>> = self.file_probes().iter().map(function_entries).collect();
        let placement = |mutant: usize| {
            let Some((file, site)) = self.site(mutant) else {
                let reason = self.file_probes().get(self.file_of(mutant)).and_then(|it| it.fallback_reason.clone());
                return Placement::Unswitchable(reason.map_or("its file was not instrumented".into(), Into::into));
            };
            let entry = site.function_entry().filter(|_| site.is_structural);
            Placement::Switched(SiteProbes {
                probes: [site.probe, file.use_probe].into_iter().chain(entry).collect(),
                has_untraced_effects: site.is_structural,
                needs_reload: false,
                readers: site.readers.clone(),
                neighbours: function_entries[self.file_of(mutant)].clone(),
            })
        };
        (0..self.mutants.len()).map(placement).collect()
    }

    fn line_probes(&self) -> LineProbes {
        self.instrumented_files().map(|(file, probes)| (file.clone(), probes.lines.clone())).collect()
    }

    fn excludable_files(&self) -> Vec<String> {
        self.instrumented_files().map(|(file, _)| file.clone()).collect()
    }

    fn exclude_files(&self, _env: &mut WorkerEnv, files: &BTreeSet<String>) -> Result<()> {
        self.excluded.lock().unwrap().clone_from(files);
        Ok(())
    }

    /// Trials run the files as they are, so there is nothing to install.
    fn install(&self, _env: &mut WorkerEnv) -> Result<()> {
        Ok(())
    }
}

/// Returns the entry probes of a file's functions that hold mutants.
fn function_entries(file: &PythonFileProbes) -> Arc<[ProbeId]> {
    let entries: BTreeSet<ProbeId> = file.sites.iter().filter_map(PythonSite::function_entry).collect();
    entries.into_iter().collect()
}
