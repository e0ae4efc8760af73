//! Finds every test that kills a mutant, and not only the first, for `polymut tests`.

use std::collections::BTreeSet;

use super::engine::FastEngine;
use super::runners::WorkerRunners;
use super::trials::TrialContext;
use crate::adapter::{StartState, Trial, TrialCode, TrialOutcome, WorkerEnv};
use crate::model::{Engine, KillMatrix, Kills, Route, Status, TestId, Verdict};

/// How often a changed test must pass to count as stable.
const STABLE_RUNS: usize = 5;
/// A timeout costs seconds, so if more tests than these time out together, all of them count as killers.
const MAX_TESTS_TIMED_APART: usize = 4;

impl FastEngine {
    /// Returns a matrix with all tests and no rows. The tests in `changed` files are repeated, to find unstable ones.
    pub fn empty_matrix(
        &self,
        changed: &BTreeSet<String>,
        runners: &mut WorkerRunners,
        env: &mut WorkerEnv,
    ) -> KillMatrix {
        let is_changed = |test: &TestId| self.names[*test].file.as_ref().is_some_and(|file| changed.contains(file));
        let mut matrix = KillMatrix { tests: self.names.clone(), ..KillMatrix::default() };
        let mut tests: Vec<TestId> = (0..self.names.len()).filter(is_changed).collect();
        let Some(&last) = tests.last() else { return matrix };
        if tests.iter().any(|&test| self.trace.read().unwrap().tests[test].needs_order) {
            tests = (0..=last).collect();
        }
        let mut trials = TrialContext { engine: self, runners, env };
        let runs: Option<Vec<_>> =
            (0..STABLE_RUNS).map(|_| trials.failing_tests(TrialCode::Original, &tests)).collect();
        if let Some(runs) = runs {
            (matrix.flaky_ids, matrix.repeated) = (runs.into_iter().flatten().collect(), tests.into_iter().collect());
            matrix.flaky_ids.iter().for_each(|&test| self.mark_flaky(test));
        }
        matrix
    }

    /// Returns a mutant's row as far as the baseline and its verdict show it, without more trials.
    pub fn first_kill(&self, mutant: usize, verdict: &Verdict) -> Kills {
        let reaching = if let Route::Fast(reach) = &self.routes[mutant] { &reach.tests[..] } else { &[] };
        let killer = verdict.killed_by.as_ref().and_then(|it| self.names.iter().position(|test| test.name == it.name));
        Kills {
            reaching: reaching.iter().copied().filter(|_| verdict.status != Status::CompileError).collect(),
            killing: killer.into_iter().collect(),
            is_incomplete: verdict.status.is_detected(),
        }
    }

    /// Returns a mutant's whole row, by running all of its tests with the mutant and without.
    pub fn all_kills(
        &self,
        mutant: usize,
        verdict: &Verdict,
        runners: &mut WorkerRunners,
        env: &mut WorkerEnv,
    ) -> Kills {
        let mut kills = self.first_kill(mutant, verdict);
        let (Route::Fast(reach), true) = (&self.routes[mutant], kills.is_incomplete && verdict.engine == Engine::Fast)
        else {
            return kills;
        };
        let mut tests = reach.required_tests.clone().unwrap_or_else(|| reach.tests.clone());
        tests.retain(|&test| !self.trace.read().unwrap().tests[test].flaky);
        let (mut trials, control) = (TrialContext { engine: self, runners, env }, TrialCode::Control(mutant));
        let Some(failed) = trials.failing_tests(TrialCode::Mutant(mutant), &tests) else { return kills };
        let start = trials.start_point(control, &tests, StartState::Fresh);
        let is_controlled = trials.runners.passed.has_control(start, &tests);
        let Some(failing_anyway) =
            (if is_controlled { Some(Vec::new()) } else { trials.failing_tests(control, &tests) })
        else {
            return kills;
        };
        if failing_anyway.is_empty() {
            trials.runners.passed.add_control(start, &tests);
        }
        kills.killing.extend(failed.into_iter().filter(|test| !failing_anyway.contains(test)));
        Kills { is_incomplete: kills.killing.is_empty(), ..kills }
    }
}

impl TrialContext<'_> {
    /// Returns all of these tests that fail, splitting the trial where it ends early. Returns `None` if it is inconclusive.
    fn failing_tests(&mut self, code: TrialCode, tests: &[TestId]) -> Option<Vec<TestId>> {
        let trial = Trial { runs_all: true, ..self.describe(code, tests, StartState::Fresh) };
        match self.engine.reliability.trial(|| self.run(&trial)) {
            TrialOutcome::Passed | TrialOutcome::LeftState => Some(Vec::new()),
            TrialOutcome::Failures(failed) => Some(failed),
            TrialOutcome::Inconclusive(_) | TrialOutcome::Contaminated | TrialOutcome::CompileError(_) => None,
            // What breaks an import fails every test.
            TrialOutcome::Failed(None) => Some(tests.to_vec()),
            TrialOutcome::TimedOut if tests.len() > MAX_TESTS_TIMED_APART => Some(tests.to_vec()),
            _ if tests.len() == 1 => Some(tests.to_vec()),
            TrialOutcome::Failed(_)
            | TrialOutcome::GroupFailed(_)
            | TrialOutcome::LoopLimitReached
            | TrialOutcome::TimedOut => {
                let (first, second) = tests.split_at(tests.len() / 2);
                Some([self.failing_tests(code, first)?, self.failing_tests(code, second)?].concat())
            }
        }
    }
}
