//! Finds the narrowest way round tests that fail on the fast engine with no mutant.
//!
//! The runner's optimisations are suspected first, and then the instrumentation of single files, whose mutants go to
//! the plain engine. If neither explains the failure, the tests are set aside: they kill nothing on the fast engine,
//! so the plain one must judge the project's survivors.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Error, Result, anyhow};

use super::group::{GroupFailure, GroupRuns, GroupTracer};
use crate::adapter::{InstrumentedCode, WorkerEnv};
use crate::model::{FallbackReason, Mutant, Omission, Route};

/// How many files may turn out to break one group when instrumented. The search for each costs several runs.
const MAX_BREAKING_FILES: usize = 8;
/// How often tests may be set aside in one suite. A suite that needs more is probably broken.
const MAX_SET_ASIDE: usize = 4;

/// The files and tests that the fast engine leaves to the plain one.
pub struct Workarounds<'a> {
    code: &'a dyn InstrumentedCode,
    mutants: &'a [Mutant],
    /// The files that run without instrumentation, each with the route of its mutants.
    pub excluded: BTreeMap<String, Route>,
    /// For each time that tests were set aside in the present suite, the reason and the runner's message.
    pub set_aside: Vec<(FallbackReason, String)>,
}

impl<'a> Workarounds<'a> {
    /// Starts with every file instrumented.
    pub fn new(code: &'a dyn InstrumentedCode, mutants: &'a [Mutant]) -> Self {
        Self { code, mutants, excluded: BTreeMap::new(), set_aside: Vec::new() }
    }

    /// Takes the instrumentation out of files that hold only tests, and has their mutants ignored.
    pub fn exclude_test_files(&mut self, env: &mut WorkerEnv, files: Vec<String>) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        self.excluded.extend(files.into_iter().map(|file| (file, Route::Ignored(Omission::TestCode))));
        self.exclude_with(env, &[])
    }

    /// Traces a group, and works round its failures.
    pub fn trace_group(&mut self, group: &mut GroupTracer) -> Result<GroupRuns> {
        let mut breaking = Vec::new();
        loop {
            let failure = match group.trace()? {
                Ok(runs) => return Ok(runs),
                Err(failure) => failure,
            };
            if group.tracer.disable_optimisations() && group.passes_despite(&failure)? {
                tracing::debug!(group = group.group.name, "its tests pass only without the runner's optimisations");
                continue;
            }
            let (name, message) = (&group.group.name, failure.message.lines().next().unwrap_or_default());
            let file =
                if breaking.len() < MAX_BREAKING_FILES { self.find_breaking_file(group, &failure)? } else { None };
            let is_narrow = |file: &String| failure.keys.is_empty() || self.hold_few_mutants(&breaking, file);
            if let Some(file) = file.filter(is_narrow) {
                let reason = format!("{name} fails when {file} is instrumented: {message}");
                self.excluded.insert(file.clone(), Route::Plain(reason.trim_end_matches([':', ' ']).to_owned().into()));
                breaking.push(file);
            } else {
                tracing::debug!(group = name, tests = ?failure.keys, failure.message, "set aside for the plain engine");
                let reason =
                    format!("{} fails on the fast engine with no mutant", failure.first_name.as_ref().unwrap_or(name));
                self.set_aside.push((reason.into(), format!("{name}: {}", failure.message)));
                if self.set_aside.len() > MAX_SET_ASIDE {
                    return Err(self.suite_failure());
                }
                breaking.drain(..).for_each(|file| _ = self.excluded.remove(&file));
                group.set_aside(failure);
            }
            self.exclude_with(group.env, &[])?;
            group.tracer.restart();
        }
    }

    /// Returns the error for a suite in which too many tests have been set aside.
    pub fn suite_failure(&self) -> Error {
        let message = self.set_aside.first().map_or("", |(_, message)| message);
        anyhow!("its tests fail on the fast engine with no mutant\n{message}")
    }

    /// Returns whether these files hold at most half of the mutants. Otherwise the survivors are likely to be fewer.
    fn hold_few_mutants(&self, files: &[String], another: &String) -> bool {
        let is_inside = |mutant: &&Mutant| mutant.source.path == *another || files.contains(&mutant.source.path);
        2 * self.mutants.iter().filter(is_inside).count() <= self.mutants.len()
    }

    /// Finds by bisection a file whose instrumentation causes the failure. Returns `None` if there is no such file.
    fn find_breaking_file(&self, group: &mut GroupTracer, failure: &GroupFailure) -> Result<Option<String>> {
        let mut files = self.code.excludable_files();
        files.retain(|file| !self.excluded.contains_key(file));
        let mut passes_with_the_first = |count: usize| {
            group.tracer.restart();
            self.exclude_with(group.env, &files[count..])?;
            group.passes_despite(failure)
        };
        if files.is_empty() || !passes_with_the_first(0)? {
            return Ok(None);
        }
        let (mut passing, mut failing) = (0, files.len());
        while failing - passing > 1 {
            let middle = passing.midpoint(failing);
            *(if passes_with_the_first(middle)? { &mut passing } else { &mut failing }) = middle;
        }
        Ok(Some(files.swap_remove(passing)))
    }

    /// Takes the instrumentation out of the files that are excluded for good, and out of `more`.
    pub fn exclude_with(&self, env: &mut WorkerEnv, more: &[String]) -> Result<()> {
        let for_good = self.code.excludable_files().into_iter().filter(|file| self.excluded.contains_key(file));
        self.code.exclude_files(env, &BTreeSet::from_iter(for_good.chain(more.iter().cloned())))
    }
}
