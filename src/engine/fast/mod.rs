//! The fast engine: one build and one trace of a project, by which its workers judge the mutants.

mod case;
mod matrix;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex, RwLock};
use std::time::Duration;

use anyhow::{Result, ensure};

use super::plan::{self, Killers};
use super::{Reliability, Timeouts, diagnosis};
use crate::adapter::{Build, Runner, Switcher, WorkerEnv};
use crate::model::{
    Coverage, Engine, FileReach, Mutant, Reach, Route, Source, Status, Test, TestId, TestName, TestTime, Trace, Verdict,
};
use crate::sandbox::{Interference, Secrets};
use case::Case;

/// How often a mutant's plan starts over because a test proved unsteady.
const ATTEMPTS: usize = 6;
/// A verdict names this many of the tests that reach its mutant, at the most.
const NAMED_FOR_SURVIVOR: usize = 200;
const NAMED_FOR_KILL: usize = 10;
const NAMED_AS_SLOW: usize = 5;

pub enum Judgement {
    Decided(Verdict),
    /// Holds the reason.
    NeedsPlain(String),
}

pub struct FastEngine {
    mutants: Arc<[Mutant]>,
    routes: Vec<Route>,
    /// Written only to mark a test as flaky.
    trace: RwLock<Trace>,
    names: Vec<Arc<TestName>>,
    build: Box<dyn Build>,
    timeouts: Timeouts,
    reliability: Arc<Reliability>,
    secrets: Arc<Secrets>,
    killers: Mutex<Killers>,
    /// The runs of tests that have passed from fresh state with no mutant.
    controlled: Mutex<HashSet<Vec<TestId>>>,
}

impl FastEngine {
    pub fn prepare(
        switcher: &dyn Switcher,
        env: &mut WorkerEnv,
        mutants: &Arc<[Mutant]>,
        files: &[Arc<Source>],
        timeouts: Timeouts,
        reliability: &Arc<Reliability>,
        secrets: Arc<Secrets>,
    ) -> Result<Self> {
        let mut prepared = switcher.prepare(env, mutants, files);
        let is_steady = prepared.as_ref().is_ok_and(|(trace, _)| trace.tests.iter().all(|test| !test.flaky));
        if !is_steady && let Some(Interference::Redirected(_)) = env.sandbox.take_interference() {
            drop(prepared);
            env.sandbox.reset()?;
            prepared = switcher.prepare(env, mutants, files);
        }
        let (mut trace, build) = prepared?;
        ensure!(trace.routes.len() == mutants.len(), "the trace does not cover every mutant");
        env.sandbox.reset()?;
        reliability.found_flaky(trace.tests.iter().filter(|test| test.flaky).map(|test| test.name.clone()));
        let names =
            trace.tests.iter().map(|test| Arc::new(TestName { file: test.file.clone(), name: test.name.clone() }));
        Ok(Self {
            mutants: mutants.clone(),
            routes: std::mem::take(&mut trace.routes),
            names: names.collect(),
            trace: RwLock::new(trace),
            build,
            timeouts,
            reliability: reliability.clone(),
            secrets,
            killers: Mutex::default(),
            controlled: Mutex::default(),
        })
    }

    pub fn runner(&self, env: &mut WorkerEnv) -> Result<Box<dyn Runner>> {
        self.build.runner(env)
    }

    pub fn test_count(&self) -> usize {
        self.names.len()
    }

    pub fn coverage(&self) -> Coverage {
        self.trace.read().unwrap().coverage.clone()
    }

    pub fn slowest_tests(&self) -> Vec<TestTime> {
        let trace = self.trace.read().unwrap();
        let mut tests: Vec<_> = trace.tests.iter().collect();
        tests.sort_by_key(|test| std::cmp::Reverse(test.duration));
        // Tests that only run together each have the time of their whole file.
        let timed = |together: &[&Test]| {
            let file = together[0].file.as_ref().filter(|_| together.len() > 1);
            TestTime { name: file.unwrap_or(&together[0].name).clone(), seconds: together[0].duration.as_secs_f64() }
        };
        let groups = tests.chunk_by(|one, next| (&one.file, one.duration) == (&next.file, next.duration));
        groups.take(NAMED_AS_SLOW).map(timed).collect()
    }

    /// Whether the trace shows that tests ran the sandbox's code.
    pub fn reached_anything(&self) -> bool {
        self.routes.iter().any(|route| matches!(route, Route::Fast(reach) if reach.is_reached()))
    }

    pub fn reaches(&self) -> FileReach {
        let file_of = |test: &Arc<TestName>| test.file.clone().unwrap_or_default();
        let files = Vec::from_iter(self.names.iter().map(file_of).collect::<BTreeSet<_>>());
        let places: Vec<usize> =
            self.names.iter().map(|test| files.partition_point(|it| *it < file_of(test))).collect();
        let mut groups: HashMap<Vec<usize>, usize> = HashMap::new();
        let mut group_of = |route: &Route| {
            let group: BTreeSet<usize> = match route {
                Route::Fast(reach) => {
                    reach.tests.iter().chain(reach.required_tests.iter().flatten()).map(|&test| places[test]).collect()
                }
                Route::Plain(_) => (0..files.len()).collect(),
                Route::Unviable(_) | Route::Ignored(_) => BTreeSet::new(),
            };
            let next = groups.len();
            *groups.entry(Vec::from_iter(group)).or_insert(next)
        };
        let mutants =
            self.mutants.iter().zip(&self.routes).map(|(it, route)| (it.id.clone(), group_of(route))).collect();
        let groups: BTreeMap<usize, Vec<usize>> = groups.into_iter().map(|(group, number)| (number, group)).collect();
        FileReach { files, groups: groups.into_values().collect(), mutants }
    }

    /// The judgement, if the trace alone gives it.
    pub fn judge_untried(&self, mutant: usize) -> Option<Judgement> {
        let decided = |status, reason: &String| Judgement::Decided(Verdict::new(status, Engine::Fast).because(reason));
        match &self.routes[mutant] {
            Route::Unviable(message) => Some(decided(Status::CompileError, message)),
            Route::Ignored(reason) => Some(decided(Status::Ignored, reason)),
            Route::Plain(_) if self.names.is_empty() => {
                Some(Judgement::Decided(self.survivor(mutant, &Reach::default())))
            }
            Route::Plain(reason) => Some(Judgement::NeedsPlain(reason.clone())),
            Route::Fast(reach) => (!reach.is_reached()).then(|| Judgement::Decided(self.survivor(mutant, reach))),
        }
    }

    /// A guess: most mutants die at an early test, and one in five must pass them all.
    pub fn expected_time(&self, mutant: usize) -> Duration {
        let Route::Fast(reach) = &self.routes[mutant] else { return Duration::ZERO };
        let tests = reach.required_tests.as_ref().unwrap_or(&reach.tests);
        let trace = self.trace.read().unwrap();
        let quickest = tests.iter().map(|&test| trace.tests[test].duration).min().unwrap_or_default();
        quickest + plan::duration(&trace, tests) / 4
    }

    pub fn suite_time(&self) -> Duration {
        self.trace.read().unwrap().suite_time
    }

    pub fn judge(&self, mutant: usize, runner: &mut dyn Runner, env: &mut WorkerEnv) -> Judgement {
        let Route::Fast(reach) = &self.routes[mutant] else { unreachable!("only fast mutants are queued for trials") };
        let mut case = Case { engine: self, mutant, runner, env };
        (0..ATTEMPTS)
            .find_map(|_| case.follow_plan(reach))
            .unwrap_or_else(|| Judgement::NeedsPlain("its tests are unsteady".to_owned()))
    }

    fn survivor(&self, mutant: usize, reach: &Reach) -> Verdict {
        let mutant = &self.mutants[mutant];
        let test_files = || reach.tests.iter().filter_map(|&test| self.names[test].file.as_deref());
        let may_show = |number| self.secrets.may_show(number, test_files().chain([mutant.source.path.as_str()]));
        let (diagnosis, advice) = diagnosis::diagnose(mutant, reach, may_show);
        let status = if reach.is_reached() { Status::Survived } else { Status::NoCoverage };
        Verdict {
            diagnosis: Some(diagnosis),
            advice: Some(advice),
            ..self.reached(Verdict::new(status, Engine::Fast), reach)
        }
    }

    fn reached(&self, verdict: Verdict, reach: &Reach) -> Verdict {
        let named = if verdict.status.is_survivor() { NAMED_FOR_SURVIVOR } else { NAMED_FOR_KILL };
        let reached_by = reach.tests.iter().take(named).map(|&test| self.names[test].clone()).collect();
        Verdict { reached_by, reaching_tests: reach.tests.len(), ..verdict }
    }
}
