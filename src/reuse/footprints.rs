//! Notes which code and which tests each verdict depends on.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::history::ReuseHistory;
use super::outliner::digest_of;
use crate::adapter::{FunctionProbe, ProbeId};
use crate::model::{
    BaselineRecord, FailurePlace, Footprint, IndexSet, Mutant, ProcessReuse, RecordedTest, Test, TestId, Trace, pattern,
};
use crate::system::random_digest;

/// Matches the line number in a test's name, as rustdoc gives it to a doctest.
static LINE_NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r" \(line \d+\)$"));

/// Matches the parts of a test's name that may come from the time, an address or chance.
static VALUES: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\[.*\]$|\d+"));

/// What a baseline has shown about the probes at the entry of functions.
#[derive(Default)]
pub struct FunctionHits {
    pub probes: Vec<FunctionProbe>,
    /// The probes that each test has hit. Other probes may be among them.
    pub by_test: Vec<Vec<ProbeId>>,
    /// Those that were hit before the first test of a process or after the last.
    pub at_load: HashSet<ProbeId>,
    /// Those in code that runs only once in a process.
    pub once_only: HashSet<ProbeId>,
}

/// What one trial of a mutant has run.
#[derive(Clone)]
pub struct TrialRecord {
    /// The tests, up to the one that failed.
    pub tests: Vec<TestId>,
    /// The function probes that were hit, or `None` if the runner cannot tell.
    pub entered: Option<Vec<ProbeId>>,
    /// Those of them that a group of tests has not hit in the baseline, if the groups share nothing.
    pub off_baseline: Option<Vec<ProbeId>>,
    /// Whether it may have used results that earlier trials have left in its process.
    pub is_warm: bool,
}

impl TrialRecord {
    /// Describes tests that run just as they do with no mutant.
    pub fn as_in_baseline(tests: Vec<TestId>) -> Self {
        Self { tests, entered: Some(Vec::new()), off_baseline: Some(Vec::new()), is_warm: false }
    }
}

/// Makes the footprints of one baseline's verdicts.
pub struct FootprintRecorder {
    pub history: Arc<ReuseHistory>,
    pub record: Arc<BaselineRecord>,
    part_of: HashMap<ProbeId, usize>,
    /// The parts that each test runs with no mutant.
    pub(super) by_test: Vec<Vec<usize>>,
    once_only: Vec<usize>,
    /// The parts that any test runs with no mutant.
    covered: HashSet<usize>,
}

/// Returns a test's name without what changes when lines move.
pub fn stable_name(name: &str) -> &str {
    LINE_NUMBER.find(name).map_or(name, |number| &name[..number.start()])
}

impl FootprintRecorder {
    /// Relates a baseline's probes and tests to the project's code.
    pub fn new(history: Arc<ReuseHistory>, hits: FunctionHits, trace: &Trace) -> Self {
        let code = &history.code;
        let locate = |it: &FunctionProbe| Some((it.probe, code.probed_part(code.file_index(&it.file)?, it.offset)?));
        let part_of: HashMap<ProbeId, usize> = hits.probes.iter().filter_map(locate).collect();
        let parts_of = |probes: &mut dyn Iterator<Item = &ProbeId>| {
            Vec::from_iter(probes.filter_map(|probe| part_of.get(probe).copied()).collect::<BTreeSet<_>>())
        };
        let mut occurrences: HashMap<u64, u64> = HashMap::new();
        let (files, parts) = code.stored();
        let by_test = Vec::from_iter(hits.by_test.iter().map(|probes| parts_of(&mut probes.iter())));
        let recorded = |(test, run): (&Test, &Vec<usize>)| {
            let parts_run = run.iter().fold(1, |sum: u64, &part| sum.wrapping_add(parts[part].key));
            let (path, name) = (test.file.as_deref().unwrap_or_default(), stable_name(&test.name));
            let (identity, family) = (digest_of([path, name]), digest_of([path, &VALUES.replace_all(name, "")]));
            let number = occurrences.entry(identity).and_modify(|count| *count += 1).or_default();
            let file = test.file.as_ref().and_then(|file| code.file_index(file));
            RecordedTest { key: identity.wrapping_add(*number), family, file, is_flaky: test.flaky, parts_run }
        };
        let tests = trace.tests.iter().zip(&by_test).map(recorded).collect();
        let record = BaselineRecord {
            id: random_digest()[..12].to_owned(),
            files,
            parts,
            probed: part_of.values().copied().collect(),
            at_load: parts_of(&mut hits.at_load.iter()).into_iter().collect(),
            tests,
        };
        let (once_only, covered) = (parts_of(&mut hits.once_only.iter()), by_test.iter().flatten().copied().collect());
        Self { history, record: Arc::new(record), part_of, by_test, once_only, covered }
    }

    /// Returns whether a function's probe is one that no test hits without a mutant.
    pub fn is_uncovered(&self, probe: ProbeId) -> bool {
        self.part_of.get(&probe).is_some_and(|part| !self.covered.contains(part))
    }

    /// Returns the footprint of a verdict that these trials have given. It also depends on the code of `other_tests`,
    /// and on that of the mutants which were on beside this one.
    pub fn of_trials<'a>(
        &self,
        mutants: impl IntoIterator<Item = &'a Mutant>,
        trials: &[TrialRecord],
        other_tests: Vec<TestId>,
        failure: Option<FailurePlace>,
    ) -> Option<Footprint> {
        let sites: Vec<(usize, u64)> =
            mutants.into_iter().map(|it| self.history.code.site_of(it)).collect::<Option<_>>()?;
        let tests = || trials.iter().flat_map(|trial| &trial.tests).copied();
        let parts_in = |probes_of: fn(&TrialRecord) -> Option<&Vec<ProbeId>>| {
            let probes: Vec<&Vec<ProbeId>> = trials.iter().map(probes_of).collect::<Option<_>>()?;
            let entered = probes.into_iter().flatten().filter_map(|probe| self.part_of.get(probe));
            let cached = self.once_only.iter().filter(|_| trials.iter().any(|trial| trial.is_warm));
            Some(HashSet::<usize>::from_iter(entered.chain(cached).chain(sites.iter().map(|it| &it.0)).copied()))
        };
        let parts = parts_in(|trial| trial.entered.as_ref()).map(|mut parts| {
            // A trial that ends early has not entered the code whose edit could let it get further.
            parts.extend(tests().flat_map(|test| &self.by_test[test]));
            parts.into_iter().collect()
        });
        let off_baseline =
            parts_in(|trial| trial.off_baseline.as_ref()).filter(|_| failure.is_none()).map(IndexSet::from_iter);
        let (baseline, tests) = (self.record.id.clone(), tests().chain(other_tests).collect());
        Some(Footprint { baseline, site: sites.first()?.1, parts, off_baseline, tests, failure })
    }

    /// Returns the footprint of a verdict that may depend on all code and all tests.
    pub fn of_everything(&self, mutant: &Mutant) -> Option<Footprint> {
        let (baseline, site) = (self.record.id.clone(), self.history.code.site_of(mutant)?.1);
        let tests = IndexSet::from_iter((0..self.record.tests.len()).filter(|&it| !self.record.tests[it].is_flaky));
        Some(Footprint { baseline, site, parts: None, off_baseline: None, tests, failure: None })
    }

    /// Returns the steady tests that can have played a part in a failure without being asked for.
    pub fn tests_around(trace: &Trace, failure: FailurePlace) -> Vec<TestId> {
        let (FailurePlace::Test(own) | FailurePlace::TestInOrder(own) | FailurePlace::GroupOf(own)) = failure;
        let shares_file = |test: TestId| trace.tests[test].file == trace.tests[own].file;
        let shares_process = |test: TestId| trace.process_of(test).is_some_and(|it| trace.process_of(own) == Some(it));
        // A runner that keeps its process may run a test's whole class or file.
        let runs_files =
            matches!(trace.suite_of(own).process_reuse, ProcessReuse::KeepsState | ProcessReuse::ReloadsCode);
        let is_around = |&test: &TestId| match failure {
            FailurePlace::Test(_) => test == own || test < own && runs_files && shares_file(test),
            FailurePlace::TestInOrder(_) => test <= own && (shares_file(test) || shares_process(test)),
            FailurePlace::GroupOf(_) => shares_file(test),
        };
        trace.suite_of(own).tests.clone().filter(is_around).filter(|&test| !trace.tests[test].flaky).collect()
    }
}
