//! The finished instrumented build, which the test runner and all workers share.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, ensure};
use cargo_metadata::Artifact;

use super::positions::MovedCode;
use super::recording::TestRecording;
use super::runtime;
use super::shared_memory::SharedMemory;
use super::workspace::BlockProbes;
use crate::adapter::{FunctionProbe, InstrumentedCode, LineProbes, Placement, ProbeId, WorkerEnv};
use crate::model::{Infection, Mutant};
use crate::rust::project::build::{CargoBuild, CargoGoal, JSON_MESSAGES};
use crate::rust::project::compiled_code::CompileTimeVariables;
use crate::rust::project::job::CargoJob;
use crate::rust::project::{cargo, dependency_cache};
use crate::system::{self, Limits};

const RUNS_IN_BUILD: &str = "it runs in a procedural macro or a build script";

/// A workspace that has been built with its switches. A mutant's probe has the number of its index.
pub struct RustCode {
    pub mutants: Arc<[Mutant]>,
    pub(super) jobs: Vec<Arc<BuiltJob>>,
    /// Set if some test may depend on line or column numbers.
    pub moved: Option<MovedCode>,
    /// The probes that build scripts hit, and procedural macros in doctests.
    pub(super) build_hits: Vec<ProbeId>,
    /// The shared memory for the procedural macros that rustc runs, whoever has started it.
    pub(super) compiler_memory: SharedMemory,
    /// The shared memory for the baseline, in the sandbox of the build.
    pub memory: SharedMemory,
    /// The root of the sandbox in which the code was built.
    pub tree: PathBuf,
    pub(super) target_folder: PathBuf,
    /// The guest runtime's library.
    pub(super) runtime: PathBuf,
    /// The path and the instrumented text of each file.
    pub(super) sources: Vec<(String, String)>,
    pub(super) placements: Vec<Placement>,
    pub has_infection_probe: Vec<bool>,
    pub(super) line_probes: BlockProbes,
    /// The probes of each function.
    pub(super) function_probes: Vec<Vec<FunctionProbe>>,
    pub(super) variables: OnceLock<CompileTimeVariables>,
}

/// What one job has built from the instrumented code.
pub struct BuiltJob {
    pub job: Arc<CargoJob>,
    /// What cargo built, test programs included.
    pub artifacts: Vec<Artifact>,
    /// The time that it took to build them.
    pub build_time: Duration,
    /// How its test programs are started. An extension has none.
    pub recording: Option<TestRecording>,
}

/// What a worker has built for one job in its own sandbox. It replaces that of the baseline, except the doctests.
pub struct WorkerBuild {
    pub artifacts: Vec<Artifact>,
    pub target_folder: PathBuf,
}

impl RustCode {
    /// Returns the build of a job, unless that is left out or has nothing to build.
    pub fn built(&self, job: &Arc<CargoJob>) -> Option<&Arc<BuiltJob>> {
        self.jobs.iter().find(|built| Arc::ptr_eq(&built.job, job) && job.is_active())
    }

    /// Returns whether a job optimises the repository's own code, which switches prevent.
    pub fn is_optimised(&self, built: &BuiltJob) -> bool {
        built.artifacts.iter().any(|it| it.profile.opt_level != "0" && it.manifest_path.starts_with(&self.tree))
    }

    /// Returns whether a mutant's value has differed from the original's in any baseline run so far.
    pub fn infection(&self, mutant: usize) -> Result<Infection> {
        Ok(if self.has_infection_probe[mutant] { self.memory.infection(mutant)? } else { Infection::Possible })
    }

    /// Returns whether the programs hold paths into the sandbox of the build. Call it only after the baseline.
    pub fn embeds_sandbox_path(&self) -> bool {
        self.compile_time_variables().embed_path_below(&self.tree)
    }

    /// Does a job again in another sandbox that holds the instrumented sources. The runtime falls back on `memory`.
    pub fn rebuild(&self, env: &mut WorkerEnv, job: &CargoJob, memory: &SharedMemory) -> Result<WorkerBuild> {
        runtime::build(env, memory)?;
        let target_folder = job.target_folder(env);
        dependency_cache::restore(env, job, &target_folder);
        let build = CargoBuild::run(env, job, CargoGoal::Tests)?;
        ensure!(build.succeeded(), "it does not build in a second sandbox\n{}", build.failure_message());
        Ok(WorkerBuild { artifacts: build.artifacts, target_folder })
    }

    /// Links a job's programs, examples and libraries into the target folder of another sandbox, which has no build
    /// of its own. A test may find them by a path such as `target/debug/NAME`.
    pub fn share_products(&self, env: &mut WorkerEnv, built: &BuiltJob) -> Result<()> {
        let products = built.artifacts.iter().filter(|it| !it.profile.test && !it.target.is_custom_build());
        for file in products.flat_map(|artifact| &artifact.filenames).map(|file| file.as_std_path()) {
            let Ok(inside) = file.strip_prefix(&self.target_folder) else { continue };
            let link = cargo::target_folder(env).join(inside);
            // No test spells out a path that has a hash.
            let has_hash =
                inside.iter().any(|name| dependency_cache::split_unit_name(&name.to_string_lossy()).is_some());
            if let Some(folder) = link.parent().filter(|_| !has_hash && file.is_file()) {
                std::fs::create_dir_all(folder)?;
                system::remove_all(&link)?;
                system::link_program(file, &link)?;
            }
        }
        env.sandbox.keep_built_files()
    }

    /// Does a job on the original sources with these `files` in their place, in a target folder of its own.
    /// The sandbox holds the instrumented sources again afterwards.
    pub fn build_unswitched(
        &self,
        env: &mut WorkerEnv,
        job: &CargoJob,
        files: &[(String, Vec<u8>)],
    ) -> Result<WorkerBuild> {
        let target_folder = job.folder_in(env, &cargo::unswitched_target_folder(env));
        let mut command = job.build(env, JSON_MESSAGES, &target_folder);
        runtime::leave_out_of(&mut command);
        dependency_cache::restore(env, job, &target_folder);
        let build = self.without_switches(env, files, |env| CargoBuild::run_command(env, command))?;
        ensure!(build.succeeded(), "it does not build without switches");
        Ok(WorkerBuild { artifacts: build.artifacts, target_folder })
    }

    /// Returns whether a job's doctests pass on the original sources with these `files` in their place.
    pub fn doctests_pass_unswitched(
        &self,
        env: &mut WorkerEnv,
        job: &CargoJob,
        files: &[(String, Vec<u8>)],
    ) -> Result<bool> {
        let mut command = job.doctests(env, &job.folder_in(env, &cargo::unswitched_target_folder(env)));
        runtime::leave_out_of(&mut command);
        self.without_switches(env, files, |_| Ok(system::run(command, Limits::SETUP)?.succeeded()))
    }

    /// Returns the probes that have been hit while compiling, also in the builds that tests have started.
    pub fn compile_time_hits(&self) -> Vec<ProbeId> {
        self.build_hits.iter().copied().chain(self.compiler_memory.hits().unwrap_or_default()).collect()
    }

    /// Takes a step while the sandbox holds the original sources, with these `files` in their place.
    fn without_switches<T>(
        &self,
        env: &mut WorkerEnv,
        files: &[(String, Vec<u8>)],
        step: impl FnOnce(&mut WorkerEnv) -> Result<T>,
    ) -> Result<T> {
        let result = (self.sources.iter().try_for_each(|(path, _)| env.sandbox.restore(path)))
            .and_then(|()| files.iter().try_for_each(|(path, content)| env.sandbox.write(path, content)))
            .and_then(|()| step(env));
        self.write_sources(env)?;
        result
    }

    fn write_sources(&self, env: &mut WorkerEnv) -> Result<()> {
        self.sources.iter().try_for_each(|(path, text)| env.sandbox.write(path, text))
    }

    /// Reads the variables on first use. That is after the baseline, since a test may run cargo and compile more.
    fn compile_time_variables(&self) -> &CompileTimeVariables {
        self.variables.get_or_init(|| CompileTimeVariables::read(&self.target_folder))
    }
}

impl InstrumentedCode for RustCode {
    fn placements(&self) -> Vec<Placement> {
        let mut placements = self.placements.clone();
        for probe in self.compile_time_hits() {
            if let Some(placement @ Placement::Switched(_)) = placements.get_mut(probe) {
                *placement = Placement::Unswitchable(RUNS_IN_BUILD.into());
            }
        }
        placements
    }

    fn line_probes(&self) -> LineProbes {
        self.line_probes.in_compiled_code(self.compile_time_variables())
    }

    fn function_probes(&self) -> Vec<FunctionProbe> {
        let in_build: HashSet<ProbeId> = self.compile_time_hits().into_iter().collect();
        let runs_only_in_tests = |probes: &&Vec<FunctionProbe>| probes.iter().all(|it| !in_build.contains(&it.probe));
        self.function_probes.iter().filter(runs_only_in_tests).flatten().cloned().collect()
    }

    fn install(&self, env: &mut WorkerEnv) -> Result<()> {
        // Even a worker that starts the first sandbox's programs needs the sources, since a test may run cargo.
        self.write_sources(env)?;
        runtime::link_into_builds(env, &self.runtime);
        Ok(())
    }
}
