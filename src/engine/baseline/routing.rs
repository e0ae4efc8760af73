//! Works out which tests must judge a mutant, and how clean their state must be.
//!
//! The tests that hit a mutant's probes are not always enough. Where tests share state, a mutant can also change the
//! outcome of a test that never runs it.

use std::collections::{HashMap, HashSet};

use super::group::TestRecord;
use crate::adapter::{ProbeId, RunMode, SiteProbes, SuiteFindings, TestGroup};
use crate::model::{ProcessReuse, Reach, RequiredStartState, TestId};

/// What one suite's baseline says about any mutant. Test ids are indexes into that suite.
pub struct SuiteRouter {
    pub records: Vec<TestRecord>,
    pub findings: SuiteFindings,
    pub once_only: HashSet<ProbeId>,
    groups: Vec<TestGroup>,
    tests_by_probe: HashMap<ProbeId, Vec<TestId>>,
    /// The last test that is known to need earlier ones.
    last_dependent: Option<TestId>,
    /// Whether reversed runs have shown that no test needs earlier ones.
    can_start_anywhere: bool,
}

impl SuiteRouter {
    /// Indexes a suite's baseline.
    pub fn new(
        groups: Vec<TestGroup>,
        records: Vec<TestRecord>,
        findings: SuiteFindings,
        once_only: HashSet<ProbeId>,
    ) -> Self {
        let mut tests_by_probe: HashMap<ProbeId, Vec<TestId>> = HashMap::new();
        for (test, record) in records.iter().enumerate() {
            record.probes.iter().for_each(|&probe| tests_by_probe.entry(probe).or_default().push(test));
        }
        let last_dependent = records.iter().rposition(|record| record.needs_earlier_tests);
        let can_start_anywhere =
            last_dependent.is_none() && groups.iter().all(|group| group.modes.contains(&RunMode::Reversed));
        Self { records, findings, once_only, groups, tests_by_probe, last_dependent, can_start_anywhere }
    }

    /// Returns whether anything in the suite hit this probe.
    pub fn has_hit(&self, probe: ProbeId) -> bool {
        self.tests_by_probe.contains_key(&probe)
            || self.findings.load_hits.contains(&probe)
            || self.findings.other_hits.contains(&probe)
    }

    /// Returns how this suite reaches a mutant.
    pub fn reach(&self, mutant: usize, site: &SiteProbes) -> Reach {
        let (observed, reuse) = (&self.findings.sites[mutant], self.findings.process_reuse);
        let runs_at_load = site.probes.iter().any(|probe| self.findings.load_hits.contains(probe));
        let runs_once = site.probes.iter().any(|probe| self.once_only.contains(probe));
        let tests = self.tests_of(site.probes.iter().chain(site.readers.iter().filter(|_| runs_at_load)));

        let can_affect_any_test = runs_at_load || site.has_untraced_effects;
        let uses_shared_state = observed.touches_shared_state && reuse != ProcessReuse::ReloadsCode;
        let can_affect_later_tests = tests.first().is_some_and(|&first| {
            runs_once || uses_shared_state || self.last_dependent.is_some_and(|last| first <= last)
        });
        let needs_earlier_tests = tests.iter().any(|&test| self.records[test].needs_earlier_tests);
        let first = tests.first().copied().filter(|_| self.can_start_anywhere && !runs_at_load).unwrap_or(0);
        let required_tests = if can_affect_any_test {
            Some(self.tests_from(first, |group| observed.visible_to.as_ref().is_none_or(|it| it.contains(&group))))
        } else if can_affect_later_tests {
            let processes: HashSet<usize> =
                tests.iter().map(|&test| self.groups[self.records[test].test.group].traced_process).collect();
            Some(self.tests_from(first, |group| processes.contains(&self.groups[group].traced_process)))
        } else {
            None
        };

        let start_state = match reuse {
            ProcessReuse::None => RequiredStartState::Fresh,
            // Such a trial saves time only where the fresh one cannot put the likeliest killer first.
            ProcessReuse::LoadsFewerTests if !can_affect_any_test && !can_affect_later_tests => {
                RequiredStartState::Fresh
            }
            ProcessReuse::KeepsState | ProcessReuse::ReloadsCode
                if runs_once || can_affect_any_test || site.needs_reload =>
            {
                RequiredStartState::Fresh
            }
            ProcessReuse::ReloadsCode if !observed.touches_shared_state => RequiredStartState::Warm,
            _ => RequiredStartState::FreshToSurvive,
        };
        let needs_guesses = runs_at_load && tests.is_empty() && site.readers.is_empty();
        let is_out_of_order = |&test: &TestId| {
            let TestRecord { probes, probes_out_of_order, .. } = &self.records[test];
            let mut hit = site.probes.iter().filter(|probe| probes.binary_search(probe).is_ok());
            !runs_at_load && hit.all(|probe| probes_out_of_order.binary_search(probe).is_ok())
        };
        let is_infection_known = !(observed.infection_probes.is_empty() || can_affect_any_test || runs_once);
        let is_uninfected = |&test: &TestId| {
            let has_hit = |probe| self.records[test].probes.binary_search(probe).is_ok();
            is_infection_known && !observed.infection_probes.iter().any(has_hit)
        };
        Reach {
            uninfected_tests: tests.iter().copied().filter(is_uninfected).collect(),
            tests_out_of_order: tests.iter().copied().filter(is_out_of_order).collect(),
            guesses: self.tests_of(site.neighbours.iter().filter(|_| needs_guesses)),
            tests: if runs_once && !runs_at_load { self.with_other_cases(&tests) } else { tests },
            required_tests: required_tests.filter(|tests| !tests.is_empty()),
            is_order_incidental: !(can_affect_any_test || runs_once || uses_shared_state || needs_earlier_tests),
            inspecting_tests: Vec::new(),
            start_state,
            uses_shared_state: uses_shared_state && !runs_at_load,
            infection: observed.infection,
        }
    }

    /// Returns the tests that hit any of these probes, in the suite's order.
    fn tests_of<'a>(&self, probes: impl Iterator<Item = &'a ProbeId>) -> Vec<TestId> {
        let mut tests: Vec<TestId> =
            probes.filter_map(|probe| self.tests_by_probe.get(probe)).flatten().copied().collect();
        tests.sort();
        tests.dedup();
        tests
    }

    fn tests_from(&self, first: TestId, is_wanted_group: impl Fn(usize) -> bool) -> Vec<TestId> {
        (first..self.records.len()).filter(|&test| is_wanted_group(self.records[test].test.group)).collect()
    }

    /// Adds the other cases of each parametrised test, since they use the cache that one of them has filled.
    fn with_other_cases(&self, tests: &[TestId]) -> Vec<TestId> {
        let function = |test: TestId| self.records[test].parametrised_from.as_ref();
        let functions: HashSet<&String> = tests.iter().filter_map(|&test| function(test)).collect();
        let is_wanted = |test: &TestId| {
            tests.binary_search(test).is_ok() || function(*test).is_some_and(|it| functions.contains(it))
        };
        (0..self.records.len()).filter(is_wanted).collect()
    }
}

/// Joins the reaches of a project's suites, each given with the id of that suite's first test.
pub fn join(reaches: impl Iterator<Item = (TestId, Reach)>) -> Reach {
    let shifted = reaches.filter(|(_, reach)| reach.is_reached()).map(|(first, mut reach)| {
        let ids = reach.tests.iter_mut().chain(&mut reach.guesses).chain(reach.required_tests.iter_mut().flatten());
        ids.chain(&mut reach.tests_out_of_order).chain(&mut reach.uninfected_tests).for_each(|test| *test += first);
        reach
    });
    let joined = shifted.reduce(|one, other| {
        let judges = |reach: &Reach| reach.required_tests.clone().unwrap_or_else(|| reach.tests.clone());
        let has_required_tests = one.required_tests.is_some() || other.required_tests.is_some();
        Reach {
            required_tests: has_required_tests.then(|| [judges(&one), judges(&other)].concat()),
            is_order_incidental: one.is_order_incidental && other.is_order_incidental,
            tests: [one.tests, other.tests].concat(),
            tests_out_of_order: [one.tests_out_of_order, other.tests_out_of_order].concat(),
            uninfected_tests: [one.uninfected_tests, other.uninfected_tests].concat(),
            guesses: [one.guesses, other.guesses].concat(),
            inspecting_tests: Vec::new(),
            start_state: one.start_state.min(other.start_state),
            uses_shared_state: one.uses_shared_state || other.uses_shared_state,
            infection: one.infection.joined(other.infection),
        }
    });
    joined.unwrap_or_default()
}
