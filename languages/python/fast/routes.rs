//! Works out from the traced passes which tests must judge each mutant, and how it is switched on. Pure.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::baseline::Baseline;
use super::function_of;
use super::protocol::{Function, Pass, Probe, Site, SurveyedFile};
use crate::model::{Infection, Operands, Reach, RequiredIsolation, Route, TestId};

/// How one mutant is switched on.
pub struct Lane {
    pub file: usize,
    pub function: Option<Function>,
    /// It runs before the first test or after the last, so only an import of it will do.
    pub needs_import: bool,
    /// It keeps something for later tests, so what a warm fork has kept from the original would mislead.
    pub needs_new_fork: bool,
    /// Child processes or tests read its file, so it must be written there too.
    pub needs_disk: bool,
}

pub fn of(baseline: &Baseline) -> (Vec<Route>, Vec<Option<Lane>>) {
    let evidence = Evidence::new(baseline);
    let route = |&(index, site): &(usize, usize)| {
        let file = &baseline.survey[index];
        if let Some(refusal) = &file.refusal {
            return (Route::Plain(refusal.clone()), None);
        }
        if evidence.outside_tests.contains(&file.use_probe) {
            return (Route::Plain("its file is read as text while the tests are collected".to_owned()), None);
        }
        let site = &file.sites[site];
        let needs_import = evidence.outside_tests.contains(&site.probe)
            || site.is_structural && baseline.forward.start.imported.contains(&file.use_probe);
        let is_read = !evidence.tests_of([file.use_probe]).is_empty();
        let needs_disk = is_read || !evidence.child_hits.is_empty();
        let reach = if needs_import { evidence.at_import(file, site) } else { evidence.in_tests(file, site) };
        let infection = if is_read { Infection::Possible } else { evidence.infection(site) };
        let needs_new_fork = is_read || evidence.remembers(site);
        let lane = Lane { file: index, function: site.function.clone(), needs_import, needs_new_fork, needs_disk };
        (Route::Fast(Reach { infection, ..reach }), Some(lane))
    };
    baseline.places.iter().map(route).unzip()
}

struct Evidence<'a> {
    baseline: &'a Baseline,
    /// For each pass, the tests that hit each probe.
    passes: Vec<HashMap<Probe, Vec<TestId>>>,
    outside_tests: HashSet<Probe>,
    child_hits: HashSet<Probe>,
    /// The entries of the functions that keep something from one test to the next.
    remembering: HashSet<Probe>,
    last_dependent: Option<TestId>,
    operands: HashMap<Probe, [f64; 4]>,
}

impl<'a> Evidence<'a> {
    fn new(baseline: &'a Baseline) -> Self {
        let findings = &baseline.forward.findings;
        let at_start = baseline.passes().flat_map(|pass| &pass.start.hits);
        let mut evidence = Self {
            baseline,
            passes: baseline.passes().map(tests_by_probe).collect(),
            outside_tests: at_start.chain(&baseline.last_hits).copied().collect(),
            child_hits: baseline.passes().flat_map(|pass| &pass.findings.child_hits).copied().collect(),
            remembering: findings.stateful.iter().copied().collect(),
            last_dependent: (0..baseline.forward.tests.len()).rfind(|&test| baseline.depends_on_order(test)),
            operands: findings.operands.iter().copied().collect(),
        };
        for site in baseline.survey.iter().flat_map(|file| &file.sites) {
            let entry = site.function.as_ref().map(|function| function.entry);
            if evidence.runs_once(site.probe) || entry.is_some_and(|entry| evidence.runs_once(entry)) {
                evidence.remembering.extend(entry);
            }
        }
        evidence
    }

    fn tests_of(&self, probes: impl IntoIterator<Item = Probe>) -> Vec<TestId> {
        let lists = probes.into_iter().flat_map(|probe| self.passes.iter().filter_map(move |pass| pass.get(&probe)));
        let mut tests: Vec<TestId> = lists.flatten().copied().collect();
        tests.sort();
        tests.dedup();
        tests
    }

    /// Whether the tests that hit a probe depend on which ran before.
    fn runs_once(&self, probe: Probe) -> bool {
        let is_in_old_child = self.baseline.forward.findings.has_lingering_child && self.child_hits.contains(&probe);
        let is_unproved = self.baseline.again.is_none() || self.baseline.reversed.is_none();
        let steady = |pass: &HashMap<Probe, Vec<TestId>>| {
            let tests = pass.get(&probe).into_iter().flatten();
            tests.filter(|test| !self.baseline.flaky.contains(test)).copied().collect::<Vec<_>>()
        };
        let first = steady(&self.passes[0]);
        is_in_old_child || is_unproved || self.passes[1..].iter().any(|pass| steady(pass) != first)
    }

    fn all_from(&self, first: TestId) -> Vec<TestId> {
        (if self.last_dependent.is_some() { 0 } else { first }..self.baseline.forward.tests.len()).collect()
    }

    /// Any test may rest on what an import made. Those that use its name are the first to try.
    fn at_import(&self, file: &SurveyedFile, site: &Site) -> Reach {
        let tests = self.tests_of(site.readers.iter().copied().chain([site.probe, file.use_probe]));
        let mut guesses = Vec::new();
        if tests.is_empty() && site.readers.is_empty() {
            let entries: BTreeSet<Probe> =
                file.sites.iter().filter_map(|site| Some(site.function.as_ref()?.entry)).collect();
            guesses = self.tests_of(entries);
        }
        Reach {
            tests,
            guesses,
            required_tests: Some(self.all_from(0)),
            isolation: RequiredIsolation::FreshToSurvive,
            ..Reach::default()
        }
    }

    fn in_tests(&self, file: &SurveyedFile, site: &Site) -> Reach {
        let entry = site.function.as_ref().map(|function| function.entry);
        let tests = self.tests_of([site.probe, file.use_probe].into_iter().chain(entry.filter(|_| site.is_structural)));
        let Some(&first) = tests.first() else {
            return Reach { required_tests: site.is_structural.then(|| self.all_from(0)), ..Reach::default() };
        };
        let needs_order = site.is_structural
            || self.runs_once(site.probe)
            || self.runs_once(file.use_probe)
            || entry.is_some_and(|entry| self.baseline.forward.findings.stateful.contains(&entry))
            || self.last_dependent.is_some_and(|last| first <= last)
            // The state of a module that tests import late is not watched.
            || !self.baseline.forward.start.imported.contains(&file.use_probe);
        Reach {
            required_tests: if needs_order { Some(self.all_from(first)) } else { self.with_sharers(&tests) },
            isolation: if self.baseline.forward.start.cannot_fork && !needs_order {
                RequiredIsolation::Fresh
            } else {
                RequiredIsolation::FreshToSurvive
            },
            tests: if self.runs_once(site.probe) { self.with_other_cases(&tests) } else { tests },
            ..Reach::default()
        }
    }

    fn remembers(&self, site: &Site) -> bool {
        self.runs_once(site.probe) || site.function.as_ref().is_some_and(|it| self.remembering.contains(&it.entry))
    }

    /// Where one case of a parametrised test fills a cache, its other cases rest on that.
    fn with_other_cases(&self, tests: &[TestId]) -> Vec<TestId> {
        let all = &self.baseline.forward.tests;
        let functions: HashSet<&str> = tests.iter().map(|&test| function_of(&all[test].name)).collect();
        (0..all.len()).filter(|&test| functions.contains(function_of(&all[test].name))).collect()
    }

    /// A mutant may spoil a fixture's value for a later test that never reaches it.
    fn with_sharers(&self, tests: &[TestId]) -> Option<Vec<TestId>> {
        let all = &self.baseline.forward.tests;
        if tests.iter().all(|&test| all[test].shares.is_empty()) {
            return None;
        }
        let mut touched: HashSet<&String> = HashSet::new();
        let is_witness = |test: &TestId| {
            let reaches = tests.binary_search(test).is_ok();
            if reaches {
                touched.extend(&all[*test].shares);
            }
            reaches || all[*test].shares.iter().any(|fixture| touched.contains(fixture))
        };
        Some((0..all.len()).filter(is_witness).collect())
    }

    fn infection(&self, site: &Site) -> Infection {
        let is_hit =
            |probe| self.outside_tests.contains(probe) || self.passes.iter().any(|pass| pass.contains_key(probe));
        match &site.infection {
            Some(probe) if !is_hit(probe) => Infection::Never(self.operands.get(probe).copied().map(Operands::from)),
            _ => Infection::Possible,
        }
    }
}

fn tests_by_probe(pass: &Pass) -> HashMap<Probe, Vec<TestId>> {
    let mut tests: HashMap<Probe, Vec<TestId>> = HashMap::new();
    for (id, test) in pass.tests.iter().enumerate() {
        test.hits.iter().for_each(|&probe| tests.entry(probe).or_default().push(id));
    }
    tests
}
