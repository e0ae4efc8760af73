//! Runs each test in a process of its own and notes what it reaches. So code that runs once in a process counts for
//! every test that needs it.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::doctests::{self, Doctests};
use super::page::Page;
use super::programs::{Kind, Program};
use super::suite::{self, Selection, Unit};
use crate::adapter::WorkerEnv;
use crate::model::{Test, TestId, join, parent};
use crate::rust::{cargo, libtest};
use crate::system::{self, Limits, ProcessOutput};

/// How often a test may fail before it is taken to fail always.
const TRIES: usize = 5;
const FAILS: &str = "its tests fail with switches in the code";

#[derive(Default)]
pub struct Baseline {
    pub units: Vec<Unit>,
    pub tests: Vec<Test>,
    /// For each mutant, the tests that reach it.
    pub reach: Vec<Vec<TestId>>,
    /// Whether some process had lost the variable that names the page.
    pub needs_home_page: bool,
}

struct Traced {
    finished: ProcessOutput,
    reached: Vec<usize>,
    ticks: u64,
    failures: usize,
}

struct Tracer<'a> {
    env: &'a mut WorkerEnv,
    page: &'a Page,
    programs: &'a [Program],
    baseline: Baseline,
}

pub fn trace(env: &mut WorkerEnv, page: &Page, programs: &[Program], doctests: &Doctests) -> Result<Baseline> {
    let baseline = Baseline { reach: vec![Vec::new(); page.capacity()], ..Baseline::default() };
    let mut tracer = Tracer { env, page, programs, baseline };
    let mut doctests_found = 0;
    for (index, program) in programs.iter().enumerate() {
        match &program.kind {
            Kind::Libtest(file) => tracer.trace_each_test(index, file)?,
            Kind::OwnHarness(file) => tracer.trace_whole(index, file)?,
            Kind::Doctest => {
                doctests_found += 1;
                let unnamed = || format!("doctest {doctests_found}, which has its own main");
                tracer.trace_doctest(
                    index,
                    Selection::Whole,
                    doctests.name_of(&program.executable).ok_or_else(unnamed),
                )?;
            }
            Kind::MergedDoctests(main) => {
                for (number, name) in doctests.merged_in(main) {
                    doctests_found += 1;
                    tracer.trace_doctest(index, Selection::MergedDoctest(number), Ok(name))?;
                }
            }
        }
    }
    ensure!(doctests_found >= doctests.count(), "this version of rustdoc does not hand over its doctests");
    Ok(tracer.baseline)
}

impl Tracer<'_> {
    fn trace_each_test(&mut self, program: usize, file: &str) -> Result<()> {
        let mut list = self.programs[program].command(self.env, self.page, None);
        list.args(&self.programs[program].args).args(["--list", "--format=terse"]);
        let list = system::run(list, Limits::SETUP)?;
        if !list.succeeded() {
            return self.trace_whole(program, file);
        }
        let mut alone = Vec::new();
        for name in libtest::listed(&list.output) {
            let traced = self.run_until_passed(program, &Selection::Named(name.to_owned()))?;
            if !traced.finished.succeeded() {
                return self.trace_whole(program, file);
            }
            if libtest::summaries(&traced.finished.output).last().is_none_or(|summary| summary.ignored == 0) {
                alone.push((name, traced));
            }
        }
        let unsteady = if alone.len() > 1 { self.failures_together(program)? } else { Vec::new() };
        for (name, mut traced) in alone {
            traced.failures += usize::from(unsteady.iter().any(|failed| failed == name));
            self.add(program, Selection::Named(name.to_owned()), name, Some(file_of(self.env, file, name)), traced);
        }
        Ok(())
    }

    /// Runs a program as cargo does. Gives the tests that failed in some runs, if none failed in all.
    fn failures_together(&mut self, program: usize) -> Result<Vec<String>> {
        let mut runs: Vec<Vec<String>> = Vec::new();
        loop {
            let finished = self.run(program, &Selection::Whole)?.finished;
            let failed: Vec<String> = libtest::failed(&finished.output).into_iter().map(str::to_owned).collect();
            let is_explained = finished.succeeded() || !failed.is_empty();
            runs.push(failed);
            if is_explained && runs[0].iter().all(|test| runs.iter().any(|run| !run.contains(test))) {
                return Ok(runs.concat());
            }
            ensure!(runs.len() < TRIES, "{FAILS}\n{}", finished.last_lines(20));
        }
    }

    fn trace_whole(&mut self, program: usize, file: &str) -> Result<()> {
        let traced = self.run_until_passed(program, &Selection::Whole)?;
        ensure!(traced.finished.succeeded(), "{FAILS}\n{}", traced.finished.last_lines(20));
        self.add(program, Selection::Whole, &format!("all of {file}"), Some(file.to_owned()), traced);
        Ok(())
    }

    /// Rustdoc has passed it, so it should end as it does now. `name` is an error if it is made up.
    fn trace_doctest(&mut self, program: usize, selection: Selection, name: Result<String, String>) -> Result<()> {
        let traced = self.run_until_passed(program, &selection)?;
        let failures = if traced.finished.succeeded() { traced.failures } else { 0 };
        let file = name
            .as_ref()
            .ok()
            .map(|name| join(&self.env.project.path, &system::with_slashes(doctests::file_of(name).as_ref())));
        let (Ok(name) | Err(name)) = name;
        self.add(program, selection, &name, file, Traced { failures, ..traced });
        Ok(())
    }

    fn run_until_passed(&mut self, program: usize, selection: &Selection) -> Result<Traced> {
        let mut traced = self.run(program, selection)?;
        for failures in 1..TRIES {
            if traced.finished.succeeded() {
                break;
            }
            traced = Traced { failures, ..self.run(program, selection)? };
        }
        Ok(traced)
    }

    fn run(&mut self, program: usize, selection: &Selection) -> Result<Traced> {
        let program = &self.programs[program];
        let mut command = program.command(self.env, self.page, None);
        suite::select(&mut command, program, &[selection]);
        self.page.trace()?;
        let finished = system::run(command, self.env.limits(Limits::SETUP.time))?;
        let counters = self.page.counters()?;
        self.baseline.needs_home_page |= counters.was_found_at_home;
        self.env.sandbox.reset()?;
        cargo::empty_temporaries(self.env)?;
        Ok(Traced { finished, reached: self.page.reached()?, ticks: counters.ticks, failures: 0 })
    }

    fn add(&mut self, program: usize, selection: Selection, name: &str, file: Option<String>, traced: Traced) {
        let Baseline { units, tests, reach, .. } = &mut self.baseline;
        traced.reached.iter().for_each(|&mutant| reach[mutant].push(tests.len()));
        let duration: Duration = traced.finished.elapsed;
        let (ticks, flaky) = (traced.ticks, traced.failures > 0);
        units.push(Unit { program, selection, exits_with_zero: traced.finished.succeeded(), duration, ticks });
        tests.push(Test { name: name.to_owned(), file, duration, ticks, needs_order: false, flaky });
    }
}

/// The file of a test's module, as far as it lies where its name says. `main` is its target's main file.
fn file_of(env: &WorkerEnv, main: &str, test: &str) -> String {
    let (mut file, mut folder) = (main.to_owned(), parent(main).to_owned());
    for module in test.rsplit_once("::").into_iter().flat_map(|(modules, _)| modules.split("::")) {
        folder = join(&folder, module.trim_start_matches("r#"));
        let usual = [format!("{folder}.rs"), format!("{folder}/mod.rs")];
        file = usual.into_iter().find(|file| env.path(file).is_file()).unwrap_or(file);
    }
    file
}
