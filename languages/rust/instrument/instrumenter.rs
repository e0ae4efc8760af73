//! The steps that turn a workspace and its mutants into instrumented test programs.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, ensure};

use super::code::RustCode;
use super::plan::{RustSite, SwitchKind};
use super::recording::TestRecording;
use super::runtime;
use super::shared_memory::SharedMemory;
use super::workspace::InstrumentedWorkspace;
use crate::adapter::{InstrumentedCode, Instrumenter, Placement, ProbeId, SiteProbes, WorkerEnv};
use crate::model::{Mutant, Omission, Source};
use crate::rust::project::{cargo, compiled_code};

const RUNS_IN_BUILD: &str = "it runs in a procedural macro or a build script";

/// The instrumenter of every Rust project.
pub struct RustInstrumenter;

impl Instrumenter for RustInstrumenter {
    fn instrument(
        &self,
        env: &mut WorkerEnv,
        mutants: &Arc<[Mutant]>,
        measured: &[Arc<Source>],
    ) -> Result<Arc<dyn InstrumentedCode>> {
        let mut workspace =
            InstrumentedWorkspace::new(mutants.clone(), measured, compiled_code::macro_definitions(env));
        let memory = SharedMemory::create_default(env, workspace.probe_count())?;
        let runtime = runtime::build(env, &memory)?;
        // Doctests run during the recording, and their hits must not be taken for those of the compiler.
        let doctest_memory = SharedMemory::create(env.sandbox.scratch().join("doctest-memory"), memory.capacity())?;
        let (build, recording) = loop {
            let build = workspace.build(env)?;
            let recording = TestRecording::run(env, &doctest_memory)?;
            env.sandbox.reset()?;
            if !workspace.restore_const(&recording.callees_in_constants(env)) {
                break (build, recording);
            }
        };
        let process = &recording.process;
        ensure!(process.succeeded(), "its doctests fail on instrumented code\n{}", process.last_lines(20));

        let build_hits = memory.hits()?;
        Ok(Arc::new(RustCode {
            placements: placements(&workspace, workspace.omissions(env, &build)?, &build_hits),
            has_infection_probe: workspace.infection_probes(),
            line_probes: workspace.line_probes(),
            sources: workspace.sources(),
            mutants: mutants.clone(),
            artifacts: build.artifacts,
            build_time: build.took,
            recording,
            build_hits,
            memory,
            runtime,
            tree: env.sandbox.tree().to_owned(),
            target_folder: cargo::target_folder(env),
            variables: OnceLock::new(),
        }))
    }
}

/// Returns what became of each mutant. `build_hits` are the sorted probes that were hit while compiling.
fn placements(
    workspace: &InstrumentedWorkspace,
    mut omissions: Vec<Option<Omission>>,
    build_hits: &[ProbeId],
) -> Vec<Placement> {
    let mut sites = Vec::from_iter(workspace.sites());
    sites.sort_by_key(|site| site.mutant);
    let placement = |site: &RustSite| match &site.switch {
        _ if let Some(omission) = omissions[site.mutant].take() => Placement::NotCompiled(omission),
        SwitchKind::CompileError(message) => Placement::CompileError(message.clone()),
        SwitchKind::Unswitchable(reason) => Placement::Unswitchable(reason.describe()),
        _ if build_hits.binary_search(&site.mutant).is_ok() => Placement::Unswitchable(RUNS_IN_BUILD.into()),
        SwitchKind::Inline | SwitchKind::BodyCopy => Placement::Switched(SiteProbes::single(site.mutant)),
    };
    sites.into_iter().map(placement).collect()
}
