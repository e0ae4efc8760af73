//! Judges what a mutant of one of the project's own annotation processors does to the build.
//!
//! The baseline runs javac once more, with the instrumented processors, for each compilation that could use them.
//! For a mutant, those that reach it are run again, and then those that depend on an output which has changed.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::context::{JavacContext, ReplacedFolders};
use super::file_changes::FileChanges;
use super::javac::{Javac, JavacRun};
use crate::adapter::{ProbeId, WorkerEnv};
use crate::java::project::{JavaCompilation, files_below};
use crate::system::{self, Limits};

/// A compilation may take this many times as long as it did in the baseline, plus [`COMPILE_GRACE`].
const COMPILE_FACTOR: u32 = 3;
/// This covers a javac that has only just started.
const COMPILE_GRACE: Duration = Duration::from_secs(15);

/// What the project's annotation processors did in the baseline.
#[derive(Default)]
pub struct ProcessorTrace {
    /// The compilations that use a processor's class folder, however indirectly, by their indexes.
    compilations: BTreeMap<usize, TracedCompilation>,
    /// The guest's messages on line coverage and on the values of conditions, each as its kind and its fields.
    pub probe_messages: Vec<(String, Vec<String>)>,
}

struct TracedCompilation {
    hits: HashSet<ProbeId>,
    files: CompiledFiles,
    duration: Duration,
}

/// The digest of each file that a compilation has made and its place on disk, by the path that the build gives it.
type CompiledFiles = BTreeMap<PathBuf, (String, PathBuf)>;

impl ProcessorTrace {
    /// Runs the compilations that could use the instrumented processors in these compilations.
    pub fn record(
        env: &WorkerEnv,
        context: &JavacContext,
        javac: &mut Javac,
        processors: &BTreeSet<usize>,
        (mutants, probes): (usize, usize),
    ) -> Result<Self> {
        ensure!(!context.build.compiles_other_languages, "other languages are compiled too");
        let all = &context.build.compilations;
        let instrumented = processors.iter().map(|&it| (all[it].output.clone(), vec![all[it].output.clone()]));
        let instrumented = ReplacedFolders::from_iter(instrumented);
        let (mut affected, mut trace) = (processors.clone(), Self::default());
        javac.start_tracing(mutants, probes)?;
        for (index, compilation) in all.iter().enumerate() {
            if !affected.range(..index).any(|&other| uses(compilation, &all[other].output)) {
                continue;
            }
            let is_alone = all.iter().filter(|other| other.output == compilation.output).count() == 1;
            ensure!(is_alone, "several compilations write to one folder");
            let began = Instant::now();
            let (run, files) = compile(env, context, javac, index, &instrumented, Limits::SETUP.time)?;
            ensure!(run.error.is_none(), "javac fails outside the build\n{}", run.error.unwrap_or_default());
            ensure!(files.keys().all(|file| file.exists()), "javac makes other files outside the build");
            trace.compilations.insert(index, TracedCompilation { hits: run.hits, files, duration: began.elapsed() });
            affected.insert(index);
        }
        trace.probe_messages = javac.stop_tracing()?;
        Ok(trace)
    }

    /// Returns the mutants' probes that were hit inside javac.
    pub fn hits(&self) -> impl Iterator<Item = ProbeId> {
        self.compilations.values().flat_map(|traced| traced.hits.iter().copied())
    }

    /// Returns the indexes of the compilations whose output a processor's mutant could change.
    pub fn compilations(&self) -> impl Iterator<Item = usize> {
        self.compilations.keys().copied()
    }

    /// Repeats the compilations after `own` that a mutant affects, given its classes and its probe, if it has one.
    /// Returns how their output differs from the baseline's, or else javac's message.
    pub fn rebuild(
        &self,
        env: &WorkerEnv,
        context: &JavacContext,
        javac: &mut Javac,
        (own, probe): (usize, Option<ProbeId>),
        mut folders: ReplacedFolders,
    ) -> Result<Result<FileChanges, String>> {
        let mut changes = FileChanges::new();
        // With no probe, any user of the mutant's classes may run it.
        let mut changed = BTreeSet::from_iter(folders.keys().filter(|_| probe.is_none()).cloned());
        for (&index, traced) in self.compilations.range(own + 1..) {
            let compilation = &context.build.compilations[index];
            let runs_it = probe.is_some_and(|probe| traced.hits.contains(&probe));
            if !runs_it && !changed.iter().any(|folder| uses(compilation, folder)) {
                continue;
            }
            let limit = COMPILE_FACTOR * traced.duration + COMPILE_GRACE;
            let (run, files) = compile(env, context, javac, index, &folders, limit)?;
            if let Some(message) = run.error {
                return Ok(Err(message));
            }
            changes.extend(traced.files.keys().filter(|path| !files.contains_key(*path)).map(|it| (it.clone(), None)));
            for (path, (digest, file)) in files {
                if traced.files.get(&path).is_none_or(|(usual, _)| *usual != digest) {
                    changes.insert(path, Some(file));
                }
            }
            tracing::debug!(compilation = index, first_changed = ?changes.keys().next(), "ran javac for a mutant");
            if changes.keys().any(|path| path.starts_with(&compilation.output)) {
                changed.insert(compilation.output.clone());
                folders.insert(compilation.output.clone(), vec![output_folder(env, index).join("classes")]);
            }
        }
        Ok(Ok(changes))
    }
}

/// Returns whether a compilation has a folder on its class path or its processor path.
fn uses(compilation: &JavaCompilation, folder: &Path) -> bool {
    let mut in_options = compilation.options.iter().flat_map(std::env::split_paths);
    compilation.class_path.iter().any(|entry| entry == folder) || in_options.any(|entry| entry == folder)
}

/// Runs a whole compilation from scratch, on this sandbox's sources and into its scratch space.
fn compile(
    env: &WorkerEnv,
    context: &JavacContext,
    javac: &mut Javac,
    index: usize,
    replaced: &ReplacedFolders,
    time_limit: Duration,
) -> Result<(JavacRun, CompiledFiles)> {
    let (own, folder) = (&context.build.compilations[index], output_folder(env, index));
    let (classes, generated) = (folder.join("classes"), folder.join("generated"));
    system::remove_all(&folder)?;
    let relocate = |text: &str| text.replace(&*context.tree.to_string_lossy(), &env.sandbox.tree().to_string_lossy());
    let inputs = own.files.iter().filter(|file| own.is_input(file));
    let mut compilation = context.first_compilation(index, replaced, &classes)?;
    compilation.files = inputs.map(|it| relocate(&it.to_string_lossy()).into()).collect();
    compilation.options = compilation.options.iter().map(|option| relocate(option)).collect();
    compilation.generated_sources = Some(generated.clone());
    let run = javac.run_whole(&compilation, time_limit)?;

    let mut files = CompiledFiles::new();
    for (made, in_build) in [(classes, Some(&own.output)), (generated, own.generated_sources.as_ref())] {
        let Some(in_build) = in_build else { continue };
        for file in files_below(&made) {
            files.insert(in_build.join(file.strip_prefix(&made)?), (system::digest(fs::read(&file)?), file));
        }
    }
    Ok((run, files))
}

fn output_folder(env: &WorkerEnv, compilation: usize) -> PathBuf {
    env.sandbox.scratch().join("recompiled").join(compilation.to_string())
}
