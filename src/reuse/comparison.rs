//! Checks the footprints of one earlier run against the present baseline.

use std::collections::{HashMap, HashSet};

use super::differences::{CodeDifferences, DifferenceFinder};
use super::footprints::FootprintRecorder;
use super::history::EarlierRun;
use crate::model::{
    BaselineRecord, FailurePlace, Footprint, IndexSet, Input, InputReader, Mutant, ObservedInputs, PartKind,
    RecordedTest, TestId, Trace,
};

/// One earlier run, set beside the present baseline.
pub struct BaselineComparison<'a> {
    earlier: &'a BaselineRecord,
    present: &'a FootprintRecorder,
    trace: &'a Trace,
    differences: CodeDifferences,
    /// Why no verdict of that run can be reused, if none can.
    obstacle: Option<String>,
    /// The present index of each earlier part, and the earlier index of each present part.
    present_parts: Vec<Option<usize>>,
    earlier_parts: Vec<Option<usize>>,
    /// The present id of each earlier test.
    present_tests: Vec<Option<TestId>>,
    /// The number of earlier tests that were not flaky.
    steady_tests: usize,
    /// The present parts that existed but had no probe, so that any trial may have run them.
    newly_probed: Vec<usize>,
    /// For each present test, the new and changed functions that it runs and the files that it loads.
    watched_by_test: Vec<Vec<usize>>,
    /// The present tests that are new or changed, or that run changed code with no mutant.
    affected_tests: HashSet<TestId>,
    /// The present tests that the edit cannot have affected, even through others. What they reach differs only by chance.
    undisturbed_tests: HashSet<TestId>,
}

/// Why a mutant must be judged again, and what is still known about it.
#[derive(Default)]
pub struct Rerun {
    pub reason: String,
    pub last_killer: Option<TestId>,
    pub has_survived: bool,
    /// Whether the tests that judge it are known to have changed.
    pub has_changed_tests: bool,
    /// For a former survivor, the tests that are sure to pass again on their own, with the code that they run.
    pub passed: Option<Footprint>,
    /// For a former survivor, the tests that have passed, and that run no changed code without the mutant.
    pub unaffected_tests: IndexSet,
}

impl From<String> for Box<Rerun> {
    fn from(reason: String) -> Self {
        Box::new(Rerun { reason, ..Rerun::default() })
    }
}

/// Returns, for each of the `own` keys, its index among the `others`.
fn positions(own: impl Iterator<Item = u64>, others: impl Iterator<Item = u64>) -> Vec<Option<usize>> {
    let others: HashMap<u64, usize> = others.zip(0..).collect();
    own.map(|key| others.get(&key).copied()).collect()
}

/// Finds each earlier test among the present ones. Where as many tests of one family have lost their names as have got
/// new ones, they are paired in order. An edit that has renamed them marks them as changed in any case.
fn present_tests(earlier: &[RecordedTest], now: &[RecordedTest]) -> Vec<Option<TestId>> {
    let mut present = positions(earlier.iter().map(|test| test.key), now.iter().map(|test| test.key));
    let (found, mut families) =
        (HashSet::<&TestId>::from_iter(present.iter().flatten()), HashMap::<u64, [Vec<usize>; 2]>::new());
    for old in (0..earlier.len()).filter(|&old| present[old].is_none()) {
        families.entry(earlier[old].family).or_default()[0].push(old);
    }
    for new in (0..now.len()).filter(|new| !found.contains(new)) {
        families.entry(now[new].family).or_default()[1].push(new);
    }
    for [old, new] in families.into_values().filter(|[old, new]| old.len() == new.len()) {
        old.into_iter().zip(new).for_each(|(old, new)| present[old] = Some(new));
    }
    present
}

impl<'a> BaselineComparison<'a> {
    /// Compares a run with the present baseline, which has this trace and has read these inputs.
    pub fn new(run: &'a EarlierRun, present: &'a FootprintRecorder, trace: &'a Trace, inputs: &ObservedInputs) -> Self {
        let (earlier, now, history) = (&run.record, &*present.record, &*present.history);
        let part_keys = |record: &'a BaselineRecord| record.parts.iter().map(|part| part.key);
        let earlier_parts = positions(part_keys(now), part_keys(earlier));
        let was_unprobed = |part: &usize| earlier_parts[*part].is_some_and(|old| !earlier.probed.contains(old));
        let differences = DifferenceFinder::compare(earlier, &history.code, trace, &history.is_named_by_packages);
        let is_watched = |&part: &usize| match now.parts[part].kind {
            PartKind::TopLevel => now.parts[part].digest != 0 && !was_unprobed(&part),
            _ => earlier_parts[part].is_none() || differences.parts.contains_key(&now.parts[part].key),
        };
        let watched = |parts: &Vec<usize>| parts.iter().copied().filter(is_watched).collect();
        let mut comparison = Self {
            earlier,
            present,
            trace,
            obstacle: None,
            present_parts: positions(part_keys(earlier), part_keys(now)),
            present_tests: present_tests(&earlier.tests, &now.tests),
            steady_tests: earlier.tests.iter().filter(|test| !test.is_flaky).count(),
            newly_probed: now.probed.iter().filter(was_unprobed).collect(),
            watched_by_test: present.by_test.iter().map(watched).collect(),
            earlier_parts,
            differences,
            affected_tests: HashSet::new(),
            undisturbed_tests: HashSet::new(),
        };
        let known: HashSet<TestId> = comparison.present_tests.iter().flatten().copied().collect();
        comparison.differences.tests.extend((0..trace.tests.len()).filter(|test| !known.contains(test)));
        let runs_changed_code = |test: &TestId| {
            present.by_test[*test].iter().any(|&part| comparison.differences.parts.contains_key(&now.parts[part].key))
        };
        let changed = comparison.differences.tests.iter().copied();
        comparison.affected_tests = (0..trace.tests.len()).filter(runs_changed_code).chain(changed).collect();
        comparison.undisturbed_tests = comparison.find_undisturbed_tests();
        let read = run.unread_files.iter().find(|file| comparison.may_affect_old_tests(file, inputs));
        let file = read.or(comparison.differences.shared_test_file.as_ref());
        comparison.obstacle = file.map(|file| format!("{file} has changed")).or_else(|| comparison.change_for_all());
        comparison
    }

    fn find_undisturbed_tests(&self) -> HashSet<TestId> {
        let (trace, affected) = (self.trace, || self.affected_tests.iter().copied());
        if self.present_tests.contains(&None) || !self.present_tests.is_sorted() {
            return HashSet::new();
        }
        let groups: HashSet<_> = affected().map(|test| trace.group_of(test)).collect();
        let processes: HashSet<_> = affected().filter_map(|test| trace.process_of(test)).collect();
        let is_apart = |&test: &TestId| {
            !groups.contains(&trace.group_of(test)) && trace.process_of(test).is_none_or(|it| !processes.contains(&it))
        };
        let steady = self.earlier.tests.iter().zip(&self.present_tests).filter(|(test, _)| !test.is_flaky);
        steady.filter_map(|(_, present)| *present).filter(is_apart).collect()
    }

    /// Returns whether the edit has changed more than comments and layout.
    pub fn has_differences(&self) -> bool {
        !self.differences.parts.is_empty() || !self.differences.tests.is_empty()
    }

    /// Returns whether such a file is read by more than the new and changed tests.
    fn may_affect_old_tests(&self, file: &str, inputs: &ObservedInputs) -> bool {
        let is_for_changed_tests = |reader: &InputReader| {
            let (name, path) = match reader {
                InputReader::Project | InputReader::Group { file: None, .. } => return false,
                InputReader::Group { file, .. } => (None, file),
                InputReader::Test { name, file, .. } => (Some(name), file),
            };
            let mut tests = self.trace.tests.iter().enumerate();
            tests.all(|(id, test)| {
                self.differences.tests.contains(&id) || test.file != *path || name.is_some_and(|it| *it != test.name)
            })
        };
        !inputs.readers_of(&Input::Open(file.to_owned())).into_iter().all(is_for_changed_tests)
    }

    /// Returns the cause if code has changed that runs at load, or of which it is not known where it runs.
    fn change_for_all(&self) -> Option<String> {
        let (earlier, now) = (self.earlier, &*self.present.record);
        let counts_for_all = |record: &BaselineRecord, index: usize| {
            let part = &record.parts[index];
            let can_run = matches!(part.kind, PartKind::Function | PartKind::TopLevel);
            let cause = self.differences.parts.get(&part.key).filter(|_| can_run)?;
            (!record.probed.contains(index) || record.at_load.contains(index)).then(|| cause.clone())
        };
        let new_parts = (0..now.parts.len()).filter(|&part| self.earlier_parts[part].is_none());
        let old_causes = (0..earlier.parts.len()).filter_map(|part| counts_for_all(earlier, part));
        let new_causes = new_parts.filter_map(|part| counts_for_all(now, part));
        let loads_differently = |(new, old): (usize, &Option<usize>)| {
            let old = old.filter(|&old| earlier.probed.contains(old) && now.probed.contains(new))?;
            let (part, differs) = (&now.parts[new], earlier.at_load.contains(old) != now.at_load.contains(new));
            (differs && part.digest != 0).then(|| format!("{} is loaded differently", now.files[part.file].path))
        };
        old_causes.chain(new_causes).chain(self.earlier_parts.iter().enumerate().filter_map(loads_differently)).next()
    }

    /// Returns a footprint in the present baseline's terms if its verdict is still true, and otherwise why not.
    /// `judges` are the tests that the mutant would have to pass now, if it has survived.
    pub fn check(
        &self,
        mutant: &Mutant,
        footprint: &Footprint,
        judges: Option<&[TestId]>,
    ) -> Result<Footprint, Box<Rerun>> {
        if self.present.history.code.site_of(mutant).is_none_or(|(_, site)| site != footprint.site) {
            return Err("the mutant's own code has changed".to_owned().into());
        }
        if let Some(obstacle) = &self.obstacle {
            return Err(obstacle.clone().into());
        }
        let present: Vec<Option<TestId>> = footprint.tests.iter().map(|test| self.present_tests[test]).collect();
        let is_unchanged = |test: &TestId| !self.differences.tests.contains(test) && !self.trace.tests[*test].flaky;
        let mut kept = Vec::from_iter(present.iter().flatten().copied().filter(is_unchanged));
        let is_reordered = kept.windows(2).any(|pair| pair[0] > pair[1] && self.can_share_state(pair[0], pair[1]));
        kept.sort_unstable();
        let failure = footprint.failure.and_then(|failure| self.present_failure(failure));
        // Such a survivor may leave files, which a test in any process could find.
        let covers_suite = present.len() >= self.steady_tests;
        let needed = match (judges, failure) {
            (Some(_), _) if covers_suite => {
                (0..self.trace.tests.len()).filter(|&test| !self.trace.tests[test].flaky).collect()
            }
            (Some(judges), _) => judges.iter().copied().filter(|test| !self.undisturbed_tests.contains(test)).collect(),
            (None, Some(failure)) => FootprintRecorder::tests_around(self.trace, failure),
            (None, None) => Vec::new(),
        };

        let in_code = self.change_in_code(footprint, &kept);
        let in_tests = if kept.len() < present.len() || is_reordered {
            Some("a test that it was judged by has changed")
        } else {
            needed.iter().any(|test| kept.binary_search(test).is_err()).then_some("another test may judge it now")
        };
        let Some(reason) = in_code.clone().or(in_tests.map(str::to_owned)) else {
            return Ok(Footprint { failure, ..self.carried(footprint, kept.into_iter().collect()) });
        };
        let kept = kept.into_iter().filter(|_| judges.is_some());
        let unaffected_tests: IndexSet = kept.filter(|test| !self.affected_tests.contains(test)).collect();
        let passing = self.in_unaffected_files(&unaffected_tests, in_code.is_some());
        let runs_same_code = in_code.is_none() || self.runs_same_code(footprint, &Vec::from_iter(passing.iter()));
        let passed = (judges.is_some() && runs_same_code && !covers_suite).then(|| self.carried(footprint, passing));
        Err(Box::new(Rerun {
            reason,
            has_changed_tests: in_tests.is_some(),
            passed,
            unaffected_tests,
            ..Rerun::default()
        }))
    }

    /// Returns a footprint with the same code in the present baseline's terms, and with these present tests.
    fn carried(&self, footprint: &Footprint, tests: IndexSet) -> Footprint {
        let present = |parts: &IndexSet| {
            parts.iter().filter_map(|part| self.present_parts[part]).chain(self.newly_probed.iter().copied()).collect()
        };
        let [parts, off_baseline] = [&footprint.parts, &footprint.off_baseline].map(|it| it.as_ref().map(present));
        let baseline = self.present.record.id.clone();
        Footprint { baseline, site: footprint.site, parts, off_baseline, tests, failure: None }
    }

    /// Returns the cause if the code that a footprint's `tests` run has changed.
    fn change_in_code(&self, footprint: &Footprint, tests: &[TestId]) -> Option<String> {
        let Some(parts) = &footprint.parts else { return self.differences.parts.values().min().cloned() };
        self.change_among(parts).or_else(|| self.newly_run(parts, tests))
    }

    /// Returns whether tests that run no changed code without a footprint's mutant run none with it either.
    fn runs_same_code(&self, footprint: &Footprint, tests: &[TestId]) -> bool {
        let (Some(parts), Some(off_baseline)) = (&footprint.parts, &footprint.off_baseline) else { return false };
        self.change_among(off_baseline).or_else(|| self.newly_run(parts, tests)).is_none()
    }

    fn change_among(&self, earlier_parts: &IndexSet) -> Option<String> {
        earlier_parts.iter().find_map(|part| self.differences.parts.get(&self.earlier.parts[part].key).cloned())
    }

    /// Returns the cause if these tests now run changed code, or load a file, that is not among the earlier parts.
    fn newly_run(&self, earlier_parts: &IndexSet, tests: &[TestId]) -> Option<String> {
        let now = &self.present.record;
        let is_new_to_it = |part: &&usize| self.earlier_parts[**part].is_none_or(|old| !earlier_parts.contains(old));
        let part = &now.parts[*tests.iter().flat_map(|&test| &self.watched_by_test[test]).find(is_new_to_it)?];
        let loaded = || format!("{} is loaded differently", now.files[part.file].path);
        Some(self.differences.parts.get(&part.key).cloned().unwrap_or_else(loaded))
    }

    fn can_share_state(&self, one: TestId, other: TestId) -> bool {
        let trace = self.trace;
        trace.group_of(one) == trace.group_of(other)
            || trace.process_of(one).is_some_and(|it| trace.process_of(other) == Some(it))
    }

    fn present_failure(&self, failure: FailurePlace) -> Option<FailurePlace> {
        Some(match failure {
            FailurePlace::Test(test) => FailurePlace::Test(self.present_tests[test]?),
            FailurePlace::TestInOrder(test) => FailurePlace::TestInOrder(self.present_tests[test]?),
            FailurePlace::GroupOf(test) => FailurePlace::GroupOf(self.present_tests[test]?),
        })
    }

    /// Returns those of these tests in whose file no test is affected or gone. A file's tests may share state.
    /// After a change to code, each of its tests must also run the parts that it did, since one that it has lost may be that code.
    fn in_unaffected_files(&self, tests: &IndexSet, has_changed_code: bool) -> IndexSet {
        let pairs = self.earlier.tests.iter().zip(&self.present_tests).filter(|_| has_changed_code);
        let diverted =
            pairs.filter_map(|(old, new)| new.filter(|&new| self.present.record.tests[new].parts_run != old.parts_run));
        let changed =
            self.affected_tests.iter().copied().chain(diverted).map(|test| self.trace.tests[test].file.as_ref());
        let gone = self.earlier.tests.iter().zip(&self.present_tests).filter(|(_, present)| present.is_none());
        let gone = gone.map(|(test, _)| test.file.map(|file| &self.earlier.files[file].path));
        let files: HashSet<Option<&String>> = changed.chain(gone).collect();
        tests.iter().filter(|&test| !files.contains(&self.trace.tests[test].file.as_ref())).collect()
    }
}
