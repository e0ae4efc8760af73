//! The steps that turn a workspace and its mutants into instrumented test programs.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, ensure};

use super::code::{BuiltJob, RustCode};
use super::plan::{RustSite, SwitchKind};
use super::recording::TestRecording;
use super::runtime;
use super::shared_memory::SharedMemory;
use super::workspace::InstrumentedWorkspace;
use crate::adapter::{InstrumentedCode, Instrumenter, Placement, SiteProbes, WorkerEnv};
use crate::model::{Mutant, Omission, Source};
use crate::rust::project::job::{CargoJob, JobKind};
use crate::rust::project::plan::WorkspacePlan;
use crate::rust::project::{cargo, compiled_code, optional_members, runner_choice, shim};

/// The instrumenter of every Rust project.
pub struct RustInstrumenter(pub Arc<WorkspacePlan>);

impl Instrumenter for RustInstrumenter {
    fn instrument(
        &self,
        env: &mut WorkerEnv,
        mutants: &Arc<[Mutant]>,
        measured: &[Arc<Source>],
    ) -> Result<Arc<dyn InstrumentedCode>> {
        let plan_switches = |env: &WorkerEnv| {
            let definitions = compiled_code::macro_definitions(env);
            let mut workspace = InstrumentedWorkspace::new(mutants.clone(), measured, definitions);
            workspace.move_constants(&env.root, &self.0.tested_files);
            workspace
        };
        let mut workspace = plan_switches(env);
        let memory = SharedMemory::create_default(env, workspace.probe_count())?;
        let runtime = runtime::build(env, &memory)?;
        // Doctests run during the recording, and their hits must not be taken for those of the compiler.
        let doctest_memory = SharedMemory::create(env.sandbox.scratch().join("doctest-memory"), memory.capacity())?;
        let compiler_memory = SharedMemory::create(env.sandbox.scratch().join("compiler-memory"), memory.capacity())?;
        env.set_variable(shim::COMPILER_MEMORY_VARIABLE, compiler_memory.path());
        let (build, recordings) = loop {
            let build = match workspace.build(env, &self.0) {
                Ok(build) => build,
                Err(error) => {
                    workspace.restore_sources(env)?;
                    if !optional_members::leave_out_unbuildable(env, self.0.own())? {
                        return Err(error);
                    }
                    // Switches may have been blamed for the errors of those members.
                    workspace = plan_switches(env);
                    continue;
                }
            };
            let (mut recordings, mut callees) = (Vec::new(), Vec::new());
            for (job, _) in &build.jobs {
                let recording = record(env, job, &doctest_memory)?;
                callees.extend(recording.iter().flat_map(|it| it.callees_in_constants(env, job)));
                recordings.push(recording);
            }
            let has_passed = recordings.iter().flatten().all(|recording| recording.process.succeeded());
            let suits_constants = has_passed && build.checks_overflow(env.sandbox.tree());
            if !workspace.restore_const(&callees) && (suits_constants || !workspace.restore_constants()) {
                break (build, recordings);
            }
        };
        for TestRecording { process, .. } in recordings.iter().flatten() {
            ensure!(process.succeeded(), "its doctests fail on instrumented code\n{}", process.last_lines(20));
        }

        let placements = placements(&workspace, workspace.omissions(env, &build)?);
        let jobs = build.jobs.into_iter().zip(recordings).map(|((job, build), recording)| {
            Arc::new(BuiltJob { job, build_time: build.took(), artifacts: build.artifacts, recording })
        });
        Ok(Arc::new(RustCode {
            placements,
            has_infection_probe: workspace.infection_probes(),
            line_probes: workspace.line_probes(),
            function_probes: workspace.function_probes(),
            sources: workspace.sources(),
            moved: workspace.moved_code(env, &self.0),
            mutants: mutants.clone(),
            jobs: jobs.collect(),
            build_hits: memory.hits()?,
            compiler_memory,
            memory,
            runtime,
            tree: env.sandbox.tree().to_owned(),
            target_folder: cargo::target_folder(env),
            variables: OnceLock::new(),
        }))
    }
}

/// Records a job's test programs, unless it builds an extension. The tests that run write their hits to `memory`.
fn record(env: &mut WorkerEnv, job: &CargoJob, memory: &SharedMemory) -> Result<Option<TestRecording>> {
    if matches!(job.kind, JobKind::Extension(_)) {
        return Ok(None);
    }
    runner_choice::observe(env, job, &[(SharedMemory::VARIABLE, memory.path())])?;
    let recording = TestRecording::run(env, job, memory)?;
    env.sandbox.reset()?;
    Ok(Some(recording))
}

/// Returns what the build has made of each mutant.
fn placements(workspace: &InstrumentedWorkspace, mut omissions: Vec<Option<Omission>>) -> Vec<Placement> {
    let mut sites = Vec::from_iter(workspace.sites());
    sites.sort_by_key(|site| site.mutant);
    let placement = |site: &RustSite| match &site.switch {
        _ if let Some(omission) = omissions[site.mutant].take() => Placement::NotCompiled(omission),
        SwitchKind::CompileError(message) => Placement::CompileError(message.clone()),
        SwitchKind::Unswitchable(reason) => Placement::Unswitchable(reason.describe()),
        SwitchKind::Inline | SwitchKind::BodyCopy => Placement::Switched(SiteProbes::single(site.mutant)),
    };
    sites.into_iter().map(placement).collect()
}
