//! Traces the suite forwards, forwards again in the same process, and reversed in a new one.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::super::bytecode;
use super::super::harness::NO_TESTS_COLLECTED;
use super::baseline::Baseline;
use super::function_of;
use super::protocol::{Care, News, Pass, Probe, SurveyedFile, TracedRun};
use super::tracer::{GRACE, Tracer};
use crate::adapter::WorkerEnv;
use crate::model::{ProjectError, TestId};
use crate::sandbox::Level;
use crate::system::Limits;

/// How often a test must fail in a row before it is not taken for flaky.
const FORWARD_TRIES: usize = 3;
/// In another order a test may wait for ever, so those passes get a multiple of the first one's time.
const PATIENCE: u32 = 5;

pub struct Tracing<'a> {
    tracer: &'a mut Tracer,
    env: &'a mut WorkerEnv,
    files: Vec<String>,
    survey: Vec<SurveyedFile>,
    care: Care,
    /// For a pass that is not the first of the suite's own order.
    limit: Duration,
}

/// What one process reported.
#[derive(Default)]
struct Run {
    first: Option<Pass>,
    second: Option<Pass>,
    ending: Option<(i32, Vec<Probe>)>,
}

impl Run {
    /// Those of the first pass, or `None` if the run broke in another way.
    fn failures(&self) -> Option<BTreeSet<TestId>> {
        let has_ended_well = self.ending.as_ref().is_none_or(|(code, _)| [0, NO_TESTS_COLLECTED].contains(code));
        self.first.as_ref().filter(|_| has_ended_well).map(failures)
    }
}

fn failures(pass: &Pass) -> BTreeSet<TestId> {
    (0..pass.tests.len()).filter(|&test| !pass.tests[test].passed).collect()
}

impl<'a> Tracing<'a> {
    pub fn new(tracer: &'a mut Tracer, env: &'a mut WorkerEnv, files: Vec<String>, survey: Vec<SurveyedFile>) -> Self {
        let care = Care { shortcuts: true, children: true, unprobed: Vec::new() };
        Self { tracer, env, files, survey, care, limit: Limits::SETUP.time }
    }

    pub fn all_passes(mut self, places: Vec<(usize, usize)>) -> Result<Baseline> {
        let (run, mut flaky) = self.passing_run()?;
        let (Some(forward), again) = (run.first, run.second) else { bail!("the traced baseline has no pass") };
        if let Some(stray) = forward.findings.strays.first() {
            // An overlay covers the repository's own path too, so the plain engine's mutants are found there.
            ensure!(self.env.sandbox.level() != Level::Overlay, "its tests import its code by an absolute path");
            let problem = format!("Its tests import {} itself, and not its copy in the sandbox.", stray.display());
            let remedy =
                "Take out what puts that folder first on `sys.path`, or install the project with `pip install -e .`.";
            return Err(ProjectError::new(problem, remedy).into());
        }
        let reversed = self.run(true, 1)?.first;
        let is_aligned = |pass: &Pass| {
            pass.tests
                .iter()
                .map(|test| function_of(&test.name))
                .eq(forward.tests.iter().map(|test| function_of(&test.name)))
        };
        ensure!(reversed.as_ref().is_none_or(is_aligned), "pytest collects other tests in each run");

        // A failure that comes from the order repeats itself.
        let mut compare = |earlier: BTreeSet<TestId>, later: Option<Pass>| {
            flaky.extend(later.filter(is_aligned).iter().flat_map(|later| &earlier ^ &failures(later)));
        };
        if let Some(failed) = reversed.as_ref().map(failures).filter(|failed| !failed.is_empty()) {
            compare(failed, self.run(true, 1)?.first);
        }
        if let Some(failed) = again.as_ref().map(failures).filter(|failed| !failed.is_empty()) {
            let repeated = self.run(false, 2)?;
            compare(BTreeSet::new(), repeated.first);
            compare(failed, repeated.second);
        }
        Ok(Baseline {
            suite_time: Duration::from_secs_f64(forward.tests.iter().map(|test| test.seconds).sum()),
            last_hits: run.ending.map(|(_, hits)| hits).unwrap_or_default(),
            has_fork: self.tracer.has_fork,
            files: self.files,
            survey: self.survey,
            care: self.care,
            places,
            forward,
            again,
            reversed,
            flaky,
        })
    }

    /// A run in the suite's own order in which only flaky tests fail, and those tests.
    fn passing_run(&mut self) -> Result<(Run, BTreeSet<TestId>)> {
        let mut seen: Vec<BTreeSet<TestId>> = Vec::new();
        let mut run = self.run(false, 2)?;
        while let Some(failed) = run.failures() {
            seen.push(failed);
            if seen[0].iter().all(|test| seen.iter().any(|failed| !failed.contains(test))) {
                return Ok((run, seen.into_iter().flatten().collect()));
            }
            if seen.len() == FORWARD_TRIES {
                break;
            }
            run = self.run(false, 2)?;
        }

        (self.care.shortcuts, self.care.children) = (false, false);
        run = self.run(false, 2)?;
        if let Some(pass) = run.first.as_ref().filter(|pass| !failures(pass).is_empty()) {
            let hits = pass.tests.iter().filter(|test| !test.passed).flat_map(|test| &test.hits);
            let file_of = |hit: &Probe| self.survey.partition_point(|file| file.use_probe <= *hit) - 1;
            let suspects: BTreeSet<usize> = hits.map(file_of).collect();
            if (1..self.files.len()).contains(&suspects.len()) {
                for file in suspects {
                    self.survey[file].refusal = Some("its file's tests fail when it is traced".to_owned());
                    self.care.unprobed.push(self.env.path(&self.files[file]));
                }
                run = self.run(false, 2)?;
            }
        }
        ensure!(run.failures().is_some_and(|failed| failed.is_empty()), "its tests fail when they are traced");
        Ok((run, BTreeSet::new()))
    }

    fn run(&mut self, reversed: bool, passes: usize) -> Result<Run> {
        let mut run = Run::default();
        let began = Instant::now();
        let mut start = Some(TracedRun { reversed, passes, care: &self.care });
        loop {
            let is_first = start.is_some() && !reversed;
            let limit = if is_first { Limits::SETUP.time } else { self.limit };
            let news = self.tracer.news(start.take(), limit, self.env)?;
            if is_first {
                self.limit = began.elapsed() * PATIENCE + GRACE;
            }
            match news {
                News::Pass(pass) if run.first.is_none() => run.first = Some(*pass),
                News::Pass(pass) => run.second = Some(*pass),
                News::End { exit_code, hits } => break run.ending = Some((exit_code, hits)),
                News::Stopped => break,
            }
        }
        self.env.sandbox.reset()?;
        self.env.sandbox.clear_temp_dir()?;
        self.files.iter().for_each(|file| bytecode::forget(self.env, file));
        Ok(run)
    }
}
