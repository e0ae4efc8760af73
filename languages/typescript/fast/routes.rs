//! Turns the traced runs into the engine's trace, and into the plan that runners follow.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::time::Duration;

use super::baseline::{Baseline, Run, TracedFile};
use super::protocol::{TestFile, TracedSite, TracedTest};
use crate::model::{Infection, Operands, Reach, RequiredIsolation, Route, Test, TestId, Trace};

/// What vitest needs to start a process for a file, beyond what is measured here.
const WORKER_START: Duration = Duration::from_millis(300);

pub(super) struct Plan {
    pub files: Vec<PlannedFile>,
    /// By mutant, the files in which only a new worker can show that it survives.
    pub exposed: Vec<BTreeSet<usize>>,
    /// How much longer a file may take in a new worker.
    pub start_time: Duration,
}

pub(super) struct PlannedFile {
    pub file: TestFile,
    pub tests: Range<TestId>,
    /// Vitest's id for each of its tests.
    pub ids: Vec<String>,
    pub flaky: Vec<String>,
    pub ticks: u64,
    pub needs_new_worker: bool,
}

/// What all runs show of one mutant.
#[derive(Clone, Default)]
struct Sightings {
    tests: BTreeSet<TestId>,
    exposed: BTreeSet<usize>,
    is_repeated: bool,
    is_infected: bool,
    operands: Option<Operands>,
}

/// `settled` holds the routes that no trace can change.
pub(super) fn draw(baseline: Baseline, mutants: usize, mut settled: HashMap<usize, Route>) -> (Trace, Plan) {
    let mut sightings = vec![Sightings::default(); mutants];
    let (mut tests, mut files) = (Vec::new(), Vec::new());
    // What runs once in a worker was paid for by whichever file came first, and may fall to any other.
    let start_time =
        baseline.files.iter().map(|traced| spread(traced, |run| run.elapsed)).map(|(least, most)| most - least).max();
    let start_ticks = baseline.files.iter().map(|traced| spread(traced, ticks)).map(|(least, most)| most - least).max();
    let (start_time, mut suite_time) = (start_time.unwrap_or_default(), Duration::ZERO);

    for (index, traced) in baseline.files.iter().enumerate() {
        let own = tests_of(traced);
        let places: HashMap<&str, TestId> = own.iter().map(|test| test.id.as_str()).zip(tests.len()..).collect();
        let range = tests.len()..tests.len() + own.len();
        for (run, trace) in traced.runs.iter().filter_map(|run| Some((run, run.trace.as_ref()?))) {
            for site in &trace.sites {
                let Some(seen) = sightings.get_mut(site.mutant) else { continue };
                match &site.tests {
                    Some(reaching) => {
                        seen.tests.extend(reaching.iter().map(|&test| places[trace.tests[test].id.as_str()]))
                    }
                    None => seen.tests.extend(range.clone()),
                }
                seen.add(site, index, run);
            }
        }

        let (quickest, slowest) = spread(traced, |run| run.elapsed);
        let ticks = spread(traced, ticks).1 + start_ticks.unwrap_or_default();
        suite_time += slowest + WORKER_START;
        tests.extend(own.iter().map(|test| Test {
            name: full_name(&traced.file, test),
            file: Some(traced.file.path.clone()),
            // A file is always run whole.
            duration: if traced.needs_new_worker { slowest + WORKER_START } else { quickest },
            ticks,
            needs_order: false,
            flaky: traced.flaky.contains(&test.id),
        }));
        files.push(PlannedFile {
            file: traced.file.clone(),
            tests: range,
            ids: own.iter().map(|test| test.id.clone()).collect(),
            flaky: traced.flaky.iter().cloned().collect(),
            ticks,
            needs_new_worker: traced.needs_new_worker,
        });
    }

    // A mutant that no second run reaches was hidden from every file but the first, so it may matter to any.
    let runs_once = |seen: &Sightings| !seen.tests.is_empty() && !seen.is_repeated;
    let exposed = |seen: &Sightings| if runs_once(seen) { (0..files.len()).collect() } else { seen.exposed.clone() };
    let reach = |seen: &Sightings| Reach {
        tests: seen.tests.iter().copied().collect(),
        guesses: Vec::new(),
        required_tests: runs_once(seen).then(|| (0..tests.len()).collect()),
        isolation: match seen {
            _ if runs_once(seen) => RequiredIsolation::Fresh,
            _ if seen.exposed.is_empty() => RequiredIsolation::Warm,
            _ => RequiredIsolation::FreshToSurvive,
        },
        infection: if seen.is_infected { Infection::Possible } else { Infection::Never(seen.operands) },
    };
    let route = |(mutant, seen)| settled.remove(&mutant).unwrap_or_else(|| Route::Fast(reach(seen)));
    let routes = sightings.iter().enumerate().map(route).collect();
    let exposed = sightings.iter().map(exposed).collect();
    (Trace { tests, routes, suite_time, start_time, ..Trace::default() }, Plan { files, exposed, start_time })
}

impl Sightings {
    fn add(&mut self, site: &TracedSite, file: usize, run: &Run) {
        self.exposed.extend(site.is_exposed.then_some(file));
        self.is_repeated |= run.is_repeat;
        self.is_infected |= site.is_infected;
        if let Some(new) = site.operands.map(Operands::from) {
            self.operands = Some(self.operands.unwrap_or(new).joined(new));
        }
    }
}

fn ticks(run: &Run) -> u64 {
    run.trace.as_ref().map_or(0, |trace| trace.ticks)
}

/// The least and the greatest of a measure among a file's runs.
fn spread<T: Ord + Default>(traced: &TracedFile, measure: impl Fn(&Run) -> T) -> (T, T) {
    let measures = || traced.runs.iter().map(&measure);
    (measures().min().unwrap_or_default(), measures().max().unwrap_or_default())
}

/// A file whose tests are all skipped can still fail on import, so it counts as one test.
fn tests_of(traced: &TracedFile) -> Vec<TracedTest> {
    let mut seen = BTreeSet::new();
    let all = traced.runs.iter().filter_map(|run| run.trace.as_ref()).flat_map(|trace| &trace.tests);
    let tests: Vec<TracedTest> = all.filter(|test| seen.insert(&test.id)).cloned().collect();
    if tests.is_empty() { vec![TracedTest { id: String::new(), name: String::new() }] } else { tests }
}

fn full_name(file: &TestFile, test: &TracedTest) -> String {
    let label = if file.project.is_empty() { String::new() } else { format!("|{}| ", file.project) };
    let step = if test.name.is_empty() { "" } else { " > " };
    format!("{label}{}{step}{}", file.path, test.name)
}
