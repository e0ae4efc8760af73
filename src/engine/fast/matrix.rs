//! For `polymut tests`: every test that kills a mutant, and not only the first.

use std::collections::BTreeSet;

use super::FastEngine;
use super::case::Case;
use crate::adapter::{Isolation, Runner, Trial, TrialOutcome, WorkerEnv};
use crate::engine::plan;
use crate::model::{Engine, KillMatrix, Kills, Route, Status, TestId, Verdict};

const STABLE_RUNS: usize = 5;
/// Each test that runs into the time limit costs seconds, so of more than these, all are taken to.
const MOST_TIMED_APART: usize = 4;

impl FastEngine {
    /// One with no row yet. The tests of `changed` files are repeated, to see whether they are stable.
    pub fn matrix(&self, changed: &BTreeSet<String>, runner: &mut dyn Runner, env: &mut WorkerEnv) -> KillMatrix {
        let is_changed = |test: &TestId| self.names[*test].file.as_ref().is_some_and(|file| changed.contains(file));
        let mut matrix = KillMatrix { tests: self.names.clone(), ..KillMatrix::default() };
        let mut tests: Vec<TestId> = (0..self.names.len()).filter(is_changed).collect();
        // A runner runs the original code in the way of some mutant.
        let mutant = self.routes.iter().position(|route| matches!(route, Route::Fast(_)));
        let Some((mutant, &last)) = mutant.zip(tests.last()) else { return matrix };
        if tests.iter().any(|&test| self.trace.read().unwrap().tests[test].needs_order) {
            tests = (0..=last).collect();
        }
        let mut case = Case { engine: self, mutant, runner, env };
        let runs: Option<Vec<_>> = (0..STABLE_RUNS).map(|_| case.failures(&tests, false)).collect();
        if let Some(runs) = runs {
            (matrix.unsteady, matrix.repeated) = (runs.into_iter().flatten().collect(), tests.into_iter().collect());
            for &test in &matrix.unsteady {
                self.trace.write().unwrap().tests[test].flaky = true;
            }
        }
        matrix
    }

    /// What the trace and the verdict say, with no more trials.
    pub fn first_kill(&self, mutant: usize, verdict: &Verdict) -> Kills {
        let reaching = if let Route::Fast(reach) = &self.routes[mutant] { &reach.tests[..] } else { &[] };
        let killer = verdict.killed_by.as_ref().and_then(|it| self.names.iter().position(|test| test.name == it.name));
        Kills {
            reaching: reaching.iter().copied().filter(|_| verdict.status != Status::CompileError).collect(),
            killing: killer.into_iter().collect(),
            is_incomplete: verdict.status.is_detected(),
        }
    }

    pub fn all_kills(&self, mutant: usize, verdict: &Verdict, runner: &mut dyn Runner, env: &mut WorkerEnv) -> Kills {
        let mut kills = self.first_kill(mutant, verdict);
        let (Route::Fast(reach), true) = (&self.routes[mutant], kills.is_incomplete && verdict.engine == Engine::Fast)
        else {
            return kills;
        };
        let mut tests = reach.required_tests.clone().unwrap_or_else(|| reach.tests.clone());
        tests.retain(|&test| !self.trace.read().unwrap().tests[test].flaky);
        let mut case = Case { engine: self, mutant, runner, env };
        let Some(failed) = case.failures(&tests, true) else { return kills };
        let is_controlled = self.controlled.lock().unwrap().contains(&tests);
        let Some(failing_anyway) = (if is_controlled { Some(Vec::new()) } else { case.failures(&tests, false) }) else {
            return kills;
        };
        if failing_anyway.is_empty() {
            self.controlled.lock().unwrap().insert(tests);
        }
        kills.killing.extend(failed.into_iter().filter(|test| !failing_anyway.contains(test)));
        Kills { is_incomplete: kills.killing.is_empty(), ..kills }
    }
}

impl Case<'_> {
    /// `None` if the runner is in doubt.
    fn failures(&mut self, tests: &[TestId], active: bool) -> Option<Vec<TestId>> {
        let engine = self.engine;
        let time_limit = engine.timeouts.last(plan::duration(&engine.trace.read().unwrap(), tests));
        let trial = Trial { active, runs_all: true, ..self.trial(tests, Isolation::Fresh, time_limit) };
        match engine.reliability.trial(|| self.attempt(&trial)) {
            TrialOutcome::Passed | TrialOutcome::LeftState => Some(Vec::new()),
            TrialOutcome::Failures(failed) => Some(failed),
            TrialOutcome::Inconclusive(_) | TrialOutcome::Unviable(_) => None,
            // What breaks an import fails every test.
            TrialOutcome::Failed(None) => Some(tests.to_vec()),
            TrialOutcome::TimedOut if tests.len() > MOST_TIMED_APART => Some(tests.to_vec()),
            _ if tests.len() == 1 => Some(tests.to_vec()),
            TrialOutcome::Failed(_) | TrialOutcome::LoopLimitReached | TrialOutcome::TimedOut => {
                let (first, second) = tests.split_at(tests.len() / 2);
                Some([self.failures(first, active)?, self.failures(second, active)?].concat())
            }
        }
    }
}
