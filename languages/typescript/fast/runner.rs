//! Runs trials: each file that holds one of the trial's tests, whole, and again in a new worker where there is doubt.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Instrumented;
use super::protocol::{Report, Request, Spoiled};
use super::routes::Plan;
use super::session::Session;
use crate::adapter::tick_limit;
use crate::adapter::{Build, Isolation, Runner, Trial, TrialOutcome, WorkerEnv};
use crate::model::TestId;
use crate::system::ChannelError;
use crate::typescript::project::Suite;

pub(super) struct VitestBuild {
    pub suites: Vec<Suite>,
    pub texts: Instrumented,
    pub plan: Arc<Plan>,
    /// The one that traced the baseline, which is warm for the first runner.
    pub session: Mutex<Option<Session>>,
}

impl Build for VitestBuild {
    fn runner(&self, env: &mut WorkerEnv) -> Result<Box<dyn Runner>> {
        self.texts.iter().try_for_each(|(path, text)| env.sandbox.write(path, text))?;
        let session = self.session.lock().unwrap().take().unwrap_or_else(|| Session::new(env, &self.suites));
        Ok(Box::new(VitestRunner { plan: self.plan.clone(), session, last_kill: None, passes: HashSet::new() }))
    }
}

struct VitestRunner {
    plan: Arc<Plan>,
    session: Session,
    last_kill: Option<Kill>,
    /// The present mutant, with each file that has passed under it and needs no new worker to show that.
    passes: HashSet<(usize, usize)>,
}

/// Where a mutant was killed. Its control need run no other file, and no later test.
#[derive(Clone, Copy)]
struct Kill {
    mutant: usize,
    file: usize,
    test: Option<TestId>,
}

impl Runner for VitestRunner {
    fn run(&mut self, env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome {
        if trial.runs_all {
            return self.run_all(env, trial);
        }
        self.last_kill.take_if(|kill| trial.active || kill.mutant != trial.mutant);
        self.passes.retain(|&(mutant, _)| mutant == trial.mutant);
        let mut files = self.last_kill.map_or_else(|| self.files_of(trial.tests), |kill| vec![kill.file]);
        files.retain(|&file| !(trial.active && self.passes.contains(&(trial.mutant, file))));
        let mut time_left = trial.time_limit;
        for (place, &file) in files.iter().enumerate() {
            let is_exposed = trial.active && self.plan.exposed[trial.mutant].contains(&file);
            let must_be_new = trial.isolation == Isolation::Fresh && (place == 0 || is_exposed);
            let outcome = self.run_file(env, trial, file, must_be_new, &mut time_left);
            if let (TrialOutcome::Failed(test), true) = (&outcome, trial.active) {
                self.last_kill = Some(Kill { mutant: trial.mutant, file, test: *test });
            }
            if outcome != TrialOutcome::Passed {
                return outcome;
            }
            self.passes.extend((trial.active && !is_exposed).then_some((trial.mutant, file)));
        }
        TrialOutcome::Passed
    }

    fn reset(&mut self) {
        self.session.stop();
    }
}

impl VitestRunner {
    /// A file that breaks outside its tests fails them all.
    fn run_all(&mut self, env: &mut WorkerEnv, trial: &Trial) -> TrialOutcome {
        let (mut failures, mut time_left) = (Vec::new(), trial.time_limit);
        self.last_kill = None;
        for file in self.files_of(trial.tests) {
            let is_exposed = trial.active && self.plan.exposed[trial.mutant].contains(&file);
            let trial = Trial { isolation: Isolation::Warm, ..*trial };
            match self.run_file(env, &trial, file, is_exposed, &mut time_left) {
                TrialOutcome::Passed => {}
                TrialOutcome::Failures(failed) => failures.extend(failed),
                TrialOutcome::Inconclusive(reason) => return TrialOutcome::Inconclusive(reason),
                _ => {
                    failures.extend(trial.tests.iter().filter(|test| self.plan.files[file].tests.contains(test)));
                    time_left = trial.time_limit;
                }
            }
        }
        TrialOutcome::Failures(failures)
    }

    /// In the order of their first tests.
    fn files_of(&self, tests: &[TestId]) -> Vec<usize> {
        let mut is_listed = vec![false; self.plan.files.len()];
        let files = tests.iter().map(|&test| self.plan.files.partition_point(|file| file.tests.end <= test));
        files.filter(|&file| !std::mem::replace(&mut is_listed[file], true)).collect()
    }

    fn run_file(
        &mut self,
        env: &mut WorkerEnv,
        trial: &Trial,
        file: usize,
        must_be_new: bool,
        time_left: &mut Duration,
    ) -> TrialOutcome {
        let plan = self.plan.clone();
        let planned = &plan.files[file];
        let is_new = match self.session.seat(env, &planned.file, must_be_new || planned.needs_new_worker) {
            Ok(is_new) => is_new,
            Err(error) => {
                return TrialOutcome::Inconclusive(error.to_string().lines().next().unwrap_or_default().to_owned());
            }
        };
        let request = Request {
            mutant: trial.active.then_some(trial.mutant),
            // Each of a file's tests has the whole file's count, so the trial's sum is far too high.
            tick_limit: Some(trial.tick_limit.min(tick_limit(planned.ticks))),
            ignored: &planned.flaky,
            last: self.last_kill.and_then(|kill| Some(planned.ids[kill.test? - planned.tests.start].as_str())),
            runs_all: trial.runs_all,
            trace: false,
        };
        let (limit, began) = (*time_left + if is_new { plan.start_time } else { Duration::ZERO }, Instant::now());
        let answer = self.session.run(env, &planned.file, request, limit);
        let elapsed = began.elapsed();

        // What a mutant has put where no reset reaches would stay there for the next one.
        let has_left_marks = is_new && trial.active && plan.exposed[trial.mutant].contains(&file);
        if (planned.needs_new_worker || has_left_marks)
            && answer.as_ref().is_ok_and(|report| report.spoiled == Spoiled::Nothing)
        {
            self.session.retire_worker();
        }
        if !is_new && is_in_doubt(&answer, trial) {
            return self.run_file(env, trial, file, true, time_left);
        }
        *time_left = limit.saturating_sub(elapsed);
        let test_of = |failed: &String| Some(planned.tests.start + planned.ids.iter().position(|id| id == failed)?);
        match answer {
            Ok(report) if trial.runs_all && !report.failed.is_empty() => {
                TrialOutcome::Failures(report.failed.iter().filter_map(test_of).collect())
            }
            Ok(report) if report.is_endless => TrialOutcome::LoopLimitReached,
            Ok(report) if report.passed() => TrialOutcome::Passed,
            Ok(report) => TrialOutcome::Failed(report.failed.first().and_then(test_of)),
            Err(ChannelError::TimedOut) => TrialOutcome::TimedOut,
            Err(ChannelError::Closed) => TrialOutcome::Failed(None),
            Err(garbled) => TrialOutcome::Inconclusive(garbled.to_string()),
        }
    }
}

/// Whether earlier runs in the same worker could be behind this answer, in a way that a control would not show.
fn is_in_doubt(answer: &Result<Report, ChannelError>, trial: &Trial) -> bool {
    match answer {
        Ok(report) if report.is_endless => false,
        Ok(report) if report.passed() => trial.active && !report.was_hit,
        Ok(report) => {
            let is_only_unhandled = report.failed.is_empty() && !report.is_broken;
            // The machine may have been busy.
            report.has_timed_out
                || is_only_unhandled
                || trial.isolation == Isolation::Fresh
                || trial.active && !report.was_hit
        }
        Err(silence) => *silence == ChannelError::Closed,
    }
}
