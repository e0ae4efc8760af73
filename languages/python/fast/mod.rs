//! The fast engine. Probes exist only in the trace: a trial runs the original code with one
//! function swapped, or imports the mutant where that would not be the same.

mod baseline;
mod parents;
mod protocol;
mod routes;
mod runner;

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;

use super::guest;
use super::harness::Pytest;
use crate::language::{Bench, Build, Runner, Switcher};
use crate::model::{Mutant, TestId, Trace};
use baseline::Baseline;
use routes::Lane;

/// A warm try saves a fork, so it is worth about as much as one costs.
const WARM_BUDGET: Duration = Duration::from_millis(10);

/// What all workers know about one project.
struct Prepared {
    python: PathBuf,
    arguments: Vec<String>,
    mutants: Arc<[Mutant]>,
    /// The files that have mutants, relative to the root.
    files: Vec<String>,
    outlines: Vec<Option<serde_json::Value>>,
    /// One for each mutant, unless it is left to the plain engine.
    lanes: Vec<Option<Lane>>,
    /// Each test's name and file.
    tests: Vec<(String, Option<String>)>,
    habits: serde_json::Value,
    shortcuts: bool,
    needs_ending: bool,
    /// Whether tests can run in forks of a process that has collected them.
    can_fork: bool,
    collection_time: Duration,
    suite_time: Duration,
    /// The ticks that any test may have to spend when it runs apart from the others.
    shared_ticks: u64,
    /// The files from whose import a fork has passed the suite.
    proved_imports: Mutex<HashSet<usize>>,
    /// The tests that have passed when nothing else was collected.
    pass_apart: Mutex<HashSet<Vec<TestId>>>,
}

impl Switcher for Pytest {
    fn prepare(&self, bench: &mut Bench, mutants: &Arc<[Mutant]>) -> Result<(Trace, Box<dyn Build>)> {
        let python = self.interpreter(&bench.root, &bench.project)?.executable.clone();
        let arguments = self.selection(&bench.project);
        let baseline = Baseline::trace(guest_command(bench, &python, "trace"), &arguments, bench, mutants)?;
        let (routes, lanes) = routes::of(&baseline);
        let tests = baseline.tests(bench);
        let start = &baseline.forward.start;
        let collection_time = Duration::from_secs_f64(start.seconds);
        let prepared = Prepared {
            python,
            arguments,
            mutants: mutants.clone(),
            lanes,
            tests: tests.iter().map(|test| (test.name.clone(), test.file.clone())).collect(),
            shortcuts: baseline.care.shortcuts,
            needs_ending: start.needs_ending,
            can_fork: !start.cannot_fork,
            collection_time,
            suite_time: collection_time + baseline.suite_time,
            shared_ticks: baseline.shared_ticks(),
            proved_imports: Mutex::default(),
            pass_apart: Mutex::default(),
            outlines: baseline.survey.into_iter().map(|file| file.outline).collect(),
            habits: baseline.forward.findings.habits,
            files: baseline.files,
        };
        let (suite_time, warm_budget) = (prepared.suite_time, Some(WARM_BUDGET));
        Ok((
            Trace { tests, routes, suite_time, start_time: collection_time, warm_budget },
            Box::new(Arc::new(prepared)),
        ))
    }
}

impl Build for Arc<Prepared> {
    fn runner(&self, _bench: &mut Bench) -> Result<Box<dyn Runner>> {
        Ok(Box::new(runner::PythonRunner::new(self.clone())))
    }
}

fn guest_command(bench: &Bench, python: &std::path::Path, job: &str) -> Command {
    let mut command = bench.command(python);
    command.args(["-m", guest::PACKAGE, job]);
    command
}
