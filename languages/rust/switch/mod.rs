//! The fast engine for Rust: one build with a switch for every mutant, and a new process for every trial.

mod baseline;
mod blame;
mod build;
mod doctests;
mod flat;
mod inference;
mod outline;
mod page;
mod probes;
mod programs;
mod render;
mod runner;
mod state;
mod steps;
mod suite;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::harness::Cargo;
use super::liveness::{NOT_COMPILED, Variables};
use super::{cargo, dependencies, shim};
use crate::adapter::{Build, Runner, Switcher, WorkerEnv};
use crate::model::{Infection, Mutant, Reach, Route, Shape, Source, Trace};
use baseline::Baseline;
use build::Workspace;
use doctests::Doctests;
use outline::{Form, Site};
use page::Page;
use suite::Suite;

const RUN_BY_COMPILER: &str = "it runs in a macro or a build script";

impl Switcher for Cargo {
    fn prepare(
        &self,
        env: &mut WorkerEnv,
        mutants: &Arc<[Mutant]>,
        files: &[Arc<Source>],
    ) -> Result<(Trace, Box<dyn Build>)> {
        let began = Instant::now();
        dependencies::restore(env);
        let mut workspace = Workspace::new(mutants, files);
        let page = build::install_runtime(env, workspace.probe_count())?;
        let spare_page = Page::create(env.sandbox.scratch().join("spare-page"), page.capacity())?;
        let (artifacts, live, recorded) = loop {
            let (artifacts, live) = workspace.build(env)?;
            let recorded = programs::record(env, &spare_page)?;
            env.sandbox.reset()?;
            if recorded.succeeded() || !workspace.restore_const_for(&recorded.output) {
                break (artifacts, live, recorded);
            }
        };
        env.build_time = began.elapsed();
        ensure!(recorded.succeeded(), "its doctests fail with switches in the code\n{}", recorded.last_lines(20));

        let run_by_compiler = page.reached()?;
        let programs = programs::recorded(env, &artifacts)?;
        let baseline = baseline::trace(env, &page, &programs, &Doctests::that_ran(&recorded.output))?;
        let touches_state: Arc<[bool]> = state::touched_by(mutants).into();
        let mut routes = vec![Route::Ignored(NOT_COMPILED.to_owned()); mutants.len()];
        for site in workspace.sites().filter(|site| live[site.mutant]) {
            routes[site.mutant] = match &site.form {
                Form::Unviable(message) => Route::Unviable(message.clone()),
                Form::Plain(reason) => Route::Plain((*reason).to_owned()),
                _ if run_by_compiler.binary_search(&site.mutant).is_ok() => Route::Plain(RUN_BY_COMPILER.to_owned()),
                _ => Route::Fast(reach(site, &mutants[site.mutant], touches_state[site.mutant], &baseline, &page)?),
            };
        }
        let read = Variables::read_by_builds(env);
        let has_run = |probe: usize| !baseline.reach[probe].is_empty() || run_by_compiler.binary_search(&probe).is_ok();
        let coverage = workspace.coverage(&read, has_run);
        let build = Switched {
            is_tied_to_sandbox: baseline.needs_home_page || read.name_sandbox(env),
            probes: page.capacity(),
            suite: Arc::new(Suite { programs, units: baseline.units }),
            touches_state,
            sources: workspace.sources(),
            tree: env.sandbox.tree().to_owned(),
            runtime: env.variable(shim::RUNTIME_VARIABLE).context("the runtime is not installed")?.into(),
        };
        let suite_time = baseline.tests.iter().map(|test| test.duration).sum();
        let trace = Trace { tests: baseline.tests, routes, coverage, suite_time, ..Trace::default() };
        Ok((trace, Box::new(build)))
    }
}

fn reach(site: &Site, mutant: &Mutant, touches_state: bool, baseline: &Baseline, page: &Page) -> Result<Reach> {
    let tests = baseline.reach[site.mutant].clone();
    let program_of = |test: usize| baseline.units[test].program;
    let shares_process = |&other: &usize| {
        let is_named = baseline.units[other].selection.name().is_some();
        tests.iter().any(|&test| test == other || is_named && program_of(test) == program_of(other))
    };
    let required_tests =
        (touches_state && !tests.is_empty()).then(|| (0..baseline.units.len()).filter(shares_process).collect());
    let is_probed = mutant.shape == Shape::Condition || site.has_plain_operands && site.form == Form::InPlace;
    let infection = if is_probed { page.infection(site.mutant)? } else { Infection::Possible };
    Ok(Reach { tests, required_tests, infection, ..Reach::default() })
}

struct Switched {
    suite: Arc<Suite>,
    touches_state: Arc<[bool]>,
    probes: usize,
    /// Every sandbox gets them, since a test may run cargo itself.
    sources: Vec<(String, String)>,
    /// Of the sandbox in which it was built.
    tree: PathBuf,
    runtime: PathBuf,
    /// Whether the programs have paths into that sandbox built in, so that each worker needs its own.
    is_tied_to_sandbox: bool,
}

impl Build for Switched {
    fn runner(&self, env: &mut WorkerEnv) -> Result<Box<dyn Runner>> {
        self.sources.iter().try_for_each(|(path, text)| env.sandbox.write(path, text))?;
        build::use_runtime(env, &self.runtime);
        let mut own_build = None;
        if self.is_tied_to_sandbox && env.sandbox.tree() != self.tree {
            build::install_runtime(env, self.probes)?;
            dependencies::restore(env);
            let built = cargo::compile(env, cargo::build_tests)?;
            ensure!(built.finished.succeeded(), "it does not build in a second sandbox\n{}", built.complaint());
            own_build = Some(built.artifacts);
        }
        let page = Page::create(build::home_page(env), self.probes)?;
        let (suite, touches_state) = (self.suite.clone(), self.touches_state.clone());
        Ok(Box::new(runner::Starter { suite, touches_state, page, own_build }))
    }
}
