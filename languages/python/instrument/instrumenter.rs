//! The [`Instrumenter`] for Python, and the instrumented code that its test runners share.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Result, ensure};

use super::protocol::{PythonFileProbes, PythonFileRequest, PythonSite};
use crate::adapter::{
    FunctionProbe, InstrumentedCode, Instrumenter, LineProbes, Placement, ProbeId, SiteProbes, WorkerEnv,
};
use crate::model::{Mutant, Omission, Route, Source, by_file_including};
use crate::python::project::PythonEnvironment;
use crate::python::project::validity::{FileToCompile, MutantToCompile, compile_errors};

/// Chooses the files to instrument. The probes are inserted later, by the process that traces the tests, since the
/// compiled code stays in its memory.
pub struct PythonInstrumenter {
    pub environment: Arc<PythonEnvironment>,
}

impl Instrumenter for PythonInstrumenter {
    fn instrument(
        &self,
        _env: &mut WorkerEnv,
        mutants: &Arc<[Mutant]>,
        measured: &[Arc<Source>],
    ) -> Result<Arc<dyn InstrumentedCode>> {
        let (sources, mutants_by_file): (Vec<Arc<Source>>, Vec<Vec<usize>>) =
            by_file_including(measured, mutants).into_iter().map(|(source, own)| (source.clone(), own)).unzip();
        let mut positions = vec![(0, 0); mutants.len()];
        for (file, own) in mutants_by_file.iter().enumerate() {
            own.iter().enumerate().for_each(|(site, &mutant)| positions[mutant] = (file, site));
        }
        Ok(Arc::new(InstrumentedPython {
            mutants: mutants.clone(),
            files: sources.iter().map(|source| source.path.clone()).collect(),
            sources,
            mutants_by_file,
            positions,
            probes: OnceLock::new(),
            excluded: Mutex::default(),
            observations: Mutex::default(),
            compile_errors: Mutex::default(),
            environment: self.environment.clone(),
        }))
    }
}

/// A project's files and mutants, and their probes once a guest has inserted them.
pub struct InstrumentedPython {
    pub mutants: Arc<[Mutant]>,
    /// The files to instrument, relative to the root. Messages to the guest name a file by its index here.
    pub files: Vec<String>,
    sources: Vec<Arc<Source>>,
    mutants_by_file: Vec<Vec<usize>>,
    /// For each mutant, the index of its file and its index among that file's sites.
    positions: Vec<(usize, usize)>,
    probes: OnceLock<Vec<PythonFileProbes>>,
    excluded: Mutex<BTreeSet<String>>,
    /// What the suites that have been traced so far have shown.
    pub observations: Mutex<PythonObservations>,
    /// The compiler's message, if any, for each mutant that has been compiled outside a trial.
    compile_errors: Mutex<HashMap<usize, Option<String>>>,
    environment: Arc<PythonEnvironment>,
}

/// What baselines have shown about the instrumented files.
#[derive(Default)]
pub struct PythonObservations {
    /// The files from which tests were collected, relative to the root.
    pub test_files: HashSet<String>,
    /// The use probes of the files whose code may have run without its probes, so that their coverage is unknown.
    pub unprobed_files: HashSet<ProbeId>,
    /// The probes that were hit.
    pub hits: HashSet<ProbeId>,
}

impl InstrumentedPython {
    /// Returns what a guest needs to instrument the files in this sandbox.
    pub fn file_requests(&self, env: &WorkerEnv) -> Vec<PythonFileRequest> {
        let request = |(file, own): (&String, &Vec<usize>)| PythonFileRequest {
            path: env.path(file),
            mutants: own.iter().map(|&mutant| (&self.mutants[mutant]).into()).collect(),
        };
        self.files.iter().zip(&self.mutants_by_file).map(request).collect()
    }

    /// Stores a guest's answer to [`Self::file_requests`]. The first is kept, so later ones must number alike.
    pub fn record_probes(&self, probes: Vec<PythonFileProbes>) -> Result<()> {
        ensure!(probes.len() == self.files.len(), "Python did not instrument every file");
        let numbers =
            |files: &[PythonFileProbes]| Vec::from_iter(files.iter().map(|it| (it.use_probe, it.lines.clone())));
        let own = numbers(&probes);
        ensure!(
            numbers(self.probes.get_or_init(|| probes)) == own,
            "its suites' interpreters read its code differently"
        );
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

    /// Returns the entry probes of the file with this index, or none if its code may run without them.
    pub fn entries_of(&self, file: usize) -> &[(Option<usize>, ProbeId)] {
        let (path, observations) = (&self.files[file], self.observations.lock().unwrap());
        let is_probed = |probes: &&PythonFileProbes| {
            let is_used_otherwise =
                [&observations.hits, &observations.unprobed_files].iter().any(|it| it.contains(&probes.use_probe));
            !is_used_otherwise
                && !observations.test_files.contains(path)
                && !self.excluded.lock().unwrap().contains(path)
        };
        self.file_probes().get(file).filter(is_probed).map_or(&[], |probes| &probes.entries)
    }

    /// Compiles these mutants one by one, with the project's own interpreter.
    fn compile(&self, env: &WorkerEnv, is_wanted: impl Fn(usize) -> bool) -> Result<Vec<(usize, Option<String>)>> {
        let (mut files, mut mutants) = (Vec::new(), Vec::new());
        for ((file, own), probes) in self.files.iter().zip(&self.mutants_by_file).zip(self.file_probes()) {
            let wanted = Vec::from_iter(own.iter().copied().filter(|&mutant| is_wanted(mutant)));
            let request = |&mutant: &usize| MutantToCompile {
                edit: (&self.mutants[mutant]).into(),
                function: serde_json::json!(self.site(mutant).and_then(|(_, site)| site.function.as_ref())),
            };
            if !wanted.is_empty() {
                let outline = probes.outline.as_ref();
                files.push(FileToCompile {
                    path: env.path(file),
                    outline,
                    mutants: wanted.iter().map(request).collect(),
                });
                mutants.extend(wanted);
            }
        }
        let python = &self.environment.interpreter(&env.root, &env.project)?.executable;
        Ok(mutants.into_iter().zip(compile_errors(env, python, &files)?.into_iter().flatten()).collect())
    }

    fn instrumented_files(&self) -> impl Iterator<Item = (&String, &PythonFileProbes)> {
        self.files.iter().zip(self.file_probes()).filter(|(_, probes)| probes.fallback_reason.is_none())
    }
}

impl InstrumentedCode for InstrumentedPython {
    fn placements(&self) -> Vec<Placement> {
        let function_entries: Vec<Arc<[ProbeId]>> = self.file_probes().iter().map(function_entries).collect();
        let observations = self.observations.lock().unwrap();
        let placement = |mutant: usize| {
            if observations.test_files.contains(&self.mutants[mutant].source.path) {
                return Placement::NotCompiled(Omission::TestCode);
            }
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
        let observations = self.observations.lock().unwrap();
        let is_measured = |(file, probes): &(&String, &PythonFileProbes)| {
            !observations.test_files.contains(*file) && !observations.unprobed_files.contains(&probes.use_probe)
        };
        self.instrumented_files().filter(is_measured).map(|(file, it)| (file.clone(), it.lines.clone())).collect()
    }

    fn function_probes(&self) -> Vec<FunctionProbe> {
        let mut probes = Vec::new();
        for (file, source) in self.sources.iter().enumerate() {
            let start_of = |line: usize| {
                let span = source.line_span(line);
                span.end - source.slice(span).trim_start().len()
            };
            let probe = |&(line, probe): &(Option<usize>, ProbeId)| FunctionProbe {
                file: source.path.clone(),
                offset: line.map(start_of),
                probe,
            };
            probes.extend(self.entries_of(file).iter().map(probe));
        }
        probes
    }

    fn route_if_unreached(&self, env: &mut WorkerEnv, mutant: usize) -> Result<Option<Route>> {
        let mut known = self.compile_errors.lock().unwrap();
        if !known.contains_key(&mutant) {
            // The engine goes on to ask about the other mutants that nothing has reached.
            let hits = &self.observations.lock().unwrap().hits;
            let is_unreached = |other| self.site(other).is_some_and(|(_, site)| !hits.contains(&site.probe));
            let errors =
                self.compile(env, |other| other == mutant || is_unreached(other) && !known.contains_key(&other))?;
            known.extend(errors);
        }
        Ok(known.get(&mutant).cloned().flatten().map(Route::CompileError))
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
