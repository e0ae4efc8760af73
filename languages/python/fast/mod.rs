//! The fast engine. Probes exist only in the trace: a trial runs the original code with one
//! function swapped, or imports the mutant where that would not be the same.

mod baseline;
mod parents;
mod passes;
mod protocol;
mod routes;
mod runner;
mod tracer;
mod tracing;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::guest;
use super::harness::Pytest;
use crate::adapter::{Build, Runner, Switcher, WorkerEnv};
use crate::model::{Mutant, Source, Test, Trace};
use crate::system::Command;
use baseline::Baseline;
use routes::Lane;

/// A warm try saves a fork, so it is worth about as much as one costs.
const WARM_BUDGET: Duration = Duration::from_millis(10);

/// What all workers know about one project.
struct Prepared {
    python: PathBuf,
    arguments: Vec<String>,
    mutants: Arc<[Mutant]>,
    /// The files that had probes, relative to the root.
    files: Vec<String>,
    outlines: Vec<Option<serde_json::Value>>,
    /// One for each mutant, unless it is left to the plain engine.
    lanes: Vec<Option<Lane>>,
    tests: Vec<Test>,
    fingerprints: Vec<u32>,
    habits: serde_json::Value,
    shortcuts: bool,
    needs_ending: bool,
    /// Whether tests can run in forks of a process that has collected them.
    can_fork: bool,
    has_fork: bool,
    collection_time: Duration,
    /// The ticks that any test may have to spend when it runs apart from the others.
    shared_ticks: u64,
    passes: passes::Passes,
}

impl Switcher for Pytest {
    fn prepare(
        &self,
        env: &mut WorkerEnv,
        mutants: &Arc<[Mutant]>,
        files: &[Arc<Source>],
    ) -> Result<(Trace, Box<dyn Build>)> {
        let python = self.interpreter(&env.root, &env.project)?.executable.clone();
        let arguments = self.selection(&env.project);
        let baseline = Baseline::trace(&python, &arguments, env, mutants, files)?;
        let (routes, lanes) = routes::of(&baseline);
        let (tests, coverage) = (baseline.tests(env), baseline.coverage());
        let start = &baseline.forward.start;
        let collection_time = Duration::from_secs_f64(start.seconds);
        let suite_time = collection_time + baseline.suite_time;
        // What the first pass alone had to pay, any test may have to when it is the first in its fork.
        let start_time = suite_time.saturating_sub(tests.iter().map(|test| test.duration).sum());
        let prepared = Prepared {
            python,
            arguments,
            mutants: mutants.clone(),
            lanes,
            tests: tests.clone(),
            fingerprints: baseline.forward.tests.iter().map(|test| test.fingerprint).collect(),
            shortcuts: baseline.care.shortcuts,
            needs_ending: start.needs_ending,
            can_fork: !start.cannot_fork,
            has_fork: baseline.has_fork,
            collection_time,
            shared_ticks: baseline.shared_ticks(),
            passes: passes::Passes::default(),
            outlines: baseline.survey.into_iter().map(|file| file.outline).collect(),
            habits: baseline.forward.findings.habits,
            files: baseline.files,
        };
        // A quick try after an import saves collecting the whole suite.
        let warm_budget = Some(WARM_BUDGET.max(collection_time / 4));
        Ok((Trace { tests, routes, coverage, suite_time, start_time, warm_budget }, Box::new(Arc::new(prepared))))
    }
}

impl Build for Arc<Prepared> {
    fn runner(&self, _bench: &mut WorkerEnv) -> Result<Box<dyn Runner>> {
        Ok(Box::new(runner::PythonRunner::new(self.clone())))
    }
}

/// A test's name without its parameters. Its path may hold brackets too.
fn function_of(test: &str) -> &str {
    let path = test.find("::").unwrap_or(test.len());
    test[path..].find('[').map_or(test, |parameters| &test[..path + parameters])
}

fn guest_command(env: &WorkerEnv, python: &std::path::Path, job: &str) -> Command {
    let mut command = env.command(env.sandbox.counterpart(python));
    command.args(["-m", guest::PACKAGE, job]);
    command
}
