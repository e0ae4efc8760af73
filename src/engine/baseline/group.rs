//! Runs one group of tests until it is clear which of them pass, which are flaky and which depend on order.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;

use super::left_files::UsualLeftFiles;
use crate::adapter::{BaselineTracer, GroupRun, Observation, ProbeId, RunMode, RunRequest, TestGroup, WorkerEnv};
use crate::engine::failures::FailureHistory;
use crate::model::Test;

/// How often a test may fail in a row before it counts as always failing, if the runs are quick.
pub const MAX_RUNS: usize = 5;

/// A group that does not pass with no mutant.
pub struct GroupFailure {
    /// The keys of the tests that always fail. It is empty if the group fails outside its tests.
    pub keys: BTreeSet<String>,
    /// The name of the first of those tests.
    pub first_name: Option<String>,
    pub message: String,
}

/// One test, with what routing needs to know about it.
pub struct TestRecord {
    pub test: Test,
    /// Every probe that the test hit in any run.
    pub probes: Vec<ProbeId>,
    /// Those of them that it never hit in the usual order, ascending.
    pub probes_out_of_order: Vec<ProbeId>,
    pub parametrised_from: Option<String>,
    /// Whether the test fails when the group runs in reverse.
    pub needs_earlier_tests: bool,
    /// Whether the test fails only on the fast engine. It counts as flaky there, and the plain engine must run it.
    pub is_set_aside: bool,
}

/// A usual run, and the repeats that followed it in the same process.
#[derive(Default)]
pub struct Round {
    pub usual: GroupRun,
    pub repeats: Vec<GroupRun>,
    /// The keys of the tests that the first repeat was asked to run.
    pub repeated_keys: BTreeSet<String>,
}

/// All runs of a group that has passed.
#[derive(Default)]
pub struct GroupRuns {
    /// The last round gives the group's tests, and did not fail outside them.
    pub rounds: Vec<Round>,
    pub reversed: Vec<GroupRun>,
    /// The keys of the flaky tests.
    pub flaky: BTreeSet<String>,
    /// The keys of the tests that are set aside. The runs show them as passed.
    set_aside: BTreeSet<String>,
    /// Whether some test fails when it runs alone, so that the whole group counts as one test.
    is_indivisible: bool,
}

/// Asks a tracer for the runs of one group.
pub struct GroupTracer<'a> {
    pub tracer: &'a mut dyn BaselineTracer,
    pub env: &'a mut WorkerEnv,
    pub index: usize,
    pub group: &'a TestGroup,
    pub left_files: &'a mut UsualLeftFiles,
    /// The tests whose failures do not count.
    pub set_aside: SetAside,
}

/// The tests of a group that fail on the fast engine with no mutant.
#[derive(Default)]
pub struct SetAside {
    keys: BTreeSet<String>,
    is_whole_group: bool,
}

impl GroupTracer<'_> {
    /// Leaves the tests of this failure to the plain engine, or the whole group if it names none.
    pub fn set_aside(&mut self, failure: GroupFailure) {
        self.set_aside.is_whole_group |= failure.keys.is_empty();
        self.set_aside.keys.extend(failure.keys);
    }

    /// Runs the group in every mode that it offers.
    pub fn trace(&mut self) -> Result<Result<GroupRuns, GroupFailure>> {
        if self.set_aside.is_whole_group {
            return Ok(Ok(GroupRuns { rounds: vec![Round::default()], ..GroupRuns::default() }));
        }
        let mut runs = match self.run_rounds()? {
            Ok(runs) => runs,
            Err(failure) => return Ok(Err(failure)),
        };
        if self.group.modes.contains(&RunMode::Isolated) {
            self.run_isolated(&mut runs)?;
        }
        Ok(Ok(GroupRuns { set_aside: self.set_aside.keys.clone(), ..runs }))
    }

    /// Returns whether a run from clean state is free of this failure.
    pub fn passes_despite(&mut self, failure: &GroupFailure) -> Result<bool> {
        let run = self.run(RunMode::Usual, true, None)?;
        Ok(!run.is_broken && failed_keys(&run).all(|key| !failure.keys.contains(&key)))
    }

    /// One round is enough if nothing fails. After any failure a second one shows whether that repeats itself.
    fn run_rounds(&mut self) -> Result<Result<GroupRuns, GroupFailure>> {
        let (mut rounds, mut usual, mut repeated) = (Vec::<Round>::new(), FailureHistory::new(), FailureHistory::new());
        let (mut has_failed, mut tries, mut reversed) = (false, 0, Vec::new());
        loop {
            let round = self.run_round(has_failed)?;
            let fails = std::iter::once(&round.usual).chain(round.repeats.first()).any(has_failure);
            // What other groups left in the process may be the cause, so that round proves nothing.
            if fails && round.usual.reused_process && !std::mem::replace(&mut has_failed, true) {
                continue;
            }
            has_failed |= fails;
            tries += 1;
            let (is_broken, message) = (round.usual.is_broken, round.usual.message.clone());
            if !is_broken {
                usual.record(failed_keys(&round.usual));
                round
                    .repeats
                    .iter()
                    .take(1)
                    .filter(|run| !run.is_broken)
                    .for_each(|run| repeated.record(failed_keys(run)));
                rounds.push(round);
            }
            let keys = usual.always_failing();
            if is_broken || !keys.is_empty() {
                if usual.should_give_up(tries, MAX_RUNS) {
                    let mut tests = rounds.iter().flat_map(|round| &round.usual.tests);
                    let first_name = tests.find(|test| keys.contains(&test.key)).map(|test| test.name.clone());
                    return Ok(Err(GroupFailure { keys, first_name, message }));
                }
                continue;
            }
            // This comes before a second round, so that a test which fails in every other run does not fail in the
            // repeat of both rounds. It would then look like a test that passes only once in a process.
            if reversed.is_empty() && self.group.modes.contains(&RunMode::Reversed) {
                reversed = self.run_reversed()?;
            }
            if !has_failed || tries > 1 {
                let mut in_reverse = FailureHistory::new();
                reversed.iter().filter(|run| !run.is_broken).for_each(|run| in_reverse.record(failed_keys(run)));
                let flaky = [usual, repeated, in_reverse].iter().flat_map(FailureHistory::flaky).collect();
                return Ok(Ok(GroupRuns { rounds, reversed, flaky, ..GroupRuns::default() }));
            }
        }
    }

    fn run_round(&mut self, needs_clean_state: bool) -> Result<Round> {
        let usual = self.run(RunMode::Usual, needs_clean_state, None)?;
        let is_worth_repeating = |test: &&Observation| !test.hits.is_empty() || !test.passed;
        let repeated_keys: BTreeSet<String> = usual.tests.iter().filter(is_worth_repeating).map(key_of).collect();
        if usual.is_broken || repeated_keys.is_empty() || !self.group.modes.contains(&RunMode::Repeated) {
            return Ok(Round { usual, ..Round::default() });
        }
        let mut repeats = vec![self.run(RunMode::Repeated, false, Some(&repeated_keys))?];

        // A count that falls, but not to zero, may be due to a cache or to chance. Only chance changes it again.
        let second = by_key(&repeats[0]);
        let falls_in_part = |test: &&Observation| {
            let again = second.get(test.key.as_str()).map(|again| &again.hits);
            again.is_some_and(|again| {
                test.hits.iter().any(|(probe, count)| again.get(probe).is_some_and(|it| it < count))
            })
        };
        let unclear: BTreeSet<String> = usual.tests.iter().filter(falls_in_part).map(key_of).collect();
        if !unclear.is_empty() && !repeats[0].is_broken {
            repeats.push(self.run(RunMode::Repeated, false, Some(&unclear))?);
        }
        Ok(Round { usual, repeats, repeated_keys })
    }

    /// Runs the group in reverse, and again if a test fails, since a failure that is due to the order repeats itself.
    fn run_reversed(&mut self) -> Result<Vec<GroupRun>> {
        let mut runs = vec![self.run(RunMode::Reversed, true, None)?];
        if !runs[0].is_broken && has_failure(&runs[0]) {
            runs.push(self.run(RunMode::Reversed, true, None)?);
        }
        Ok(runs)
    }

    /// Replaces the usual runs with one in which each test ran alone, unless some test cannot pass in that way.
    fn run_isolated(&mut self, runs: &mut GroupRuns) -> Result<()> {
        let mut history = FailureHistory::new();
        let mut alone = self.run(RunMode::Isolated, true, None)?;
        for tries in 1.. {
            history.record(failed_keys(&alone));
            let failing = history.always_failing();
            if alone.is_broken || !failing.is_empty() && history.should_give_up(tries, MAX_RUNS) {
                runs.is_indivisible = true;
                return Ok(());
            } else if failing.is_empty() {
                break;
            }
            let retry = self.run(RunMode::Isolated, true, Some(&failing))?;
            let retried = by_key(&retry);
            for test in alone.tests.iter_mut().filter(|test| !test.passed) {
                retried.get(test.key.as_str()).inspect(|&&again| *test = again.clone());
            }
        }
        runs.flaky.extend(history.flaky());
        runs.rounds = vec![Round { usual: alone, ..Round::default() }];
        Ok(())
    }

    fn run(&mut self, mode: RunMode, needs_clean_state: bool, only: Option<&BTreeSet<String>>) -> Result<GroupRun> {
        let mut run = self.tracer.run(self.env, &RunRequest { group: self.index, mode, needs_clean_state, only })?;
        run.tests.iter_mut().for_each(|test| test.passed |= self.set_aside.keys.contains(&test.key));
        let (tests, failed, broken) = (run.tests.len(), failed_keys(&run).count(), run.is_broken);
        tracing::debug!(group = self.group.name, ?mode, tests, failed, broken, "traced");
        self.left_files.record(self.env.sandbox.left_files());
        self.env.sandbox.reset()?;
        self.env.sandbox.clear_temp_dir()?;
        Ok(run)
    }
}

impl GroupRuns {
    /// Returns the round from which the group's tests are taken.
    pub fn last_round(&self) -> &Round {
        self.rounds.last().expect("a group that has passed has a round")
    }

    /// Joins all runs into one record for each test. `index` is that of the group.
    pub fn records(&self, index: usize, group: &TestGroup) -> Vec<TestRecord> {
        let in_rounds = self.rounds.iter().flat_map(|round| std::iter::once(&round.usual).chain(&round.repeats));
        let all_runs: Vec<_> = in_rounds.chain(&self.reversed).map(by_key).collect();
        let first_repeats = self.rounds.iter().filter_map(|round| round.repeats.first());
        let (passed_again, passed_reversed) = (passed_keys(first_repeats), passed_keys(&self.reversed));
        let last = self.last_round();
        let failed_again: BTreeSet<String> = last.repeats.iter().take(1).flat_map(failed_keys).collect();

        let record = |first: &Observation| {
            let key = first.key.as_str();
            let runs = || all_runs.iter().filter_map(|run| run.get(key));
            let mut probes: Vec<ProbeId> = runs().flat_map(|run| run.hits.keys()).copied().collect();
            probes.sort_unstable();
            probes.dedup();
            let probes_out_of_order = probes.iter().copied().filter(|probe| !first.hits.contains_key(probe)).collect();
            let is_set_aside = self.set_aside.contains(key);
            let flaky = is_set_aside || self.flaky.contains(key);
            let needs_earlier_tests = !flaky && !self.reversed.is_empty() && !passed_reversed.contains(key);
            let was_repeated = last.repeated_keys.contains(key) || failed_again.contains(key);
            let passes_once = !flaky && was_repeated && !passed_again.contains(key);
            let duration = runs().filter(|run| run.passed).map(|run| run.duration).min().unwrap_or(first.duration);
            let test = Test {
                name: first.name.clone(),
                file: first.file.clone(),
                group: index,
                process: group.shared_process,
                key: Some(first.key.clone()),
                duration,
                own_duration: duration,
                ticks: runs().map(|run| run.ticks).max().unwrap_or_default(),
                needs_order: needs_earlier_tests || passes_once,
                passes_alone: passes_once.then_some(false),
                flaky,
            };
            let parametrised_from = first.parametrised_from.clone();
            TestRecord { test, probes, probes_out_of_order, parametrised_from, needs_earlier_tests, is_set_aside }
        };
        let records = last.usual.tests.iter().map(record).collect();
        if self.is_indivisible { vec![as_one_test(records, index, group)] } else { records }
    }
}

fn as_one_test(records: Vec<TestRecord>, index: usize, group: &TestGroup) -> TestRecord {
    let tests = || records.iter().map(|record| &record.test);
    let test = Test {
        name: group.name.clone(),
        file: group.file.clone(),
        group: index,
        process: group.shared_process,
        key: None,
        duration: tests().map(|test| test.duration).sum(),
        own_duration: tests().map(|test| test.own_duration).sum(),
        ticks: tests().map(|test| test.ticks).sum(),
        needs_order: false,
        passes_alone: None,
        flaky: tests().any(|test| test.flaky),
    };
    let is_set_aside = records.iter().any(|record| record.is_set_aside);
    let probes = Vec::from_iter(records.into_iter().flat_map(|record| record.probes).collect::<BTreeSet<_>>());
    TestRecord {
        test,
        probes,
        probes_out_of_order: Vec::new(),
        parametrised_from: None,
        needs_earlier_tests: false,
        is_set_aside,
    }
}

/// Indexes a run's observations by their keys.
pub fn by_key(run: &GroupRun) -> HashMap<&str, &Observation> {
    run.tests.iter().map(|test| (test.key.as_str(), test)).collect()
}

fn key_of(test: &Observation) -> String {
    test.key.clone()
}

fn has_failure(run: &GroupRun) -> bool {
    run.is_broken || run.tests.iter().any(|test| !test.passed)
}

fn failed_keys(run: &GroupRun) -> impl Iterator<Item = String> {
    run.tests.iter().filter(|test| !test.passed).map(key_of)
}

fn passed_keys<'a>(runs: impl IntoIterator<Item = &'a GroupRun>) -> BTreeSet<&'a str> {
    let tests = runs.into_iter().filter(|run| !run.is_broken).flat_map(|run| &run.tests);
    tests.filter(|test| test.passed).map(|test| test.key.as_str()).collect()
}
