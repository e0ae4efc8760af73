//! Orders a mutant's tests by the kills that each can be expected to make in a second.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use crate::model::{Mutant, Reach, RequiredStartState, Route, TestId, Trace};

/// What a runner needs for any test, however short.
const LEAST_TEST_TIME: Duration = Duration::from_millis(1);
/// The chance of a kill by a test that runs no other mutant. It falls with the square root of the number that it runs.
const CLOSEST_CHANCE: f64 = 0.9;
/// The share of its first case's chance that a later case of a parametrised test has.
const LATER_CASE_SHARE: f64 = 0.2;

/// How the tests have done against the killed mutants so far, by line, function and file.
#[derive(Default)]
pub struct KillerHistory {
    neighbourhoods: HashMap<Neighbourhood, HashMap<TestId, KillCount>>,
    /// The number of mutants that each test reaches.
    breadths: HashMap<TestId, u32>,
}

/// A part of the code around a mutant.
#[derive(PartialEq, Eq, Hash)]
enum Neighbourhood {
    File(String),
    Function(String, Option<usize>),
    Line(String, usize),
}

/// How often a test has run against the mutants of a [`Neighbourhood`], and how often it has failed.
#[derive(Clone, Copy, Default)]
struct KillCount {
    runs: u32,
    kills: u32,
}

/// Returns the code around a mutant, from the widest part to the narrowest.
fn neighbourhoods(mutant: &Mutant) -> [Neighbourhood; 3] {
    let file = || mutant.source.path.clone();
    let function = mutant.function.as_ref().map(|function| function.span.start);
    [Neighbourhood::File(file()), Neighbourhood::Function(file(), function), Neighbourhood::Line(file(), mutant.line())]
}

impl KillerHistory {
    /// Starts with no kills of the mutants that have these routes.
    pub fn new(routes: &[Route]) -> Self {
        let mut history = Self::default();
        for route in routes {
            let Route::Fast(reach) = route else { continue };
            reach.tests.iter().for_each(|&test| *history.breadths.entry(test).or_default() += 1);
        }
        history
    }

    /// Records that a test has killed a mutant, after those in `passed` have not.
    pub fn record(&mut self, mutant: &Mutant, passed: &[TestId], killer: TestId) {
        for place in neighbourhoods(mutant) {
            let counts = self.neighbourhoods.entry(place).or_default();
            passed.iter().chain([&killer]).for_each(|&test| counts.entry(test).or_default().runs += 1);
            counts.entry(killer).or_default().kills += 1;
        }
    }

    /// Returns the tests that may kill a mutant, the most promising first. Those that it infects come before all others.
    pub fn rank(&self, trace: &Trace, mutant: &Mutant, reach: &Reach) -> Vec<TestId> {
        let nearby = neighbourhoods(mutant).map(|place| self.neighbourhoods.get(&place));
        let mut ranked = [&reach.tests[..], &reach.guesses].concat();
        // Whichever test comes first reaches code that runs once or at load, and the one that checks it may be any other.
        if let (Some(required_tests), Some(in_file)) = (&reach.required_tests, nearby[0])
            && (reach.start_state == RequiredStartState::Fresh || reach.tests.is_empty())
        {
            ranked.extend(required_tests.iter().filter(|test| in_file.get(test).is_some_and(|it| it.kills > 0)));
            ranked.sort_unstable();
            ranked.dedup();
        }
        ranked.retain(|&test| !trace.tests[test].flaky);
        let mut cases: HashMap<&str, usize> = HashMap::new();
        ranked.sort_by_cached_key(|&id| {
            let test = &trace.tests[id];
            let case = cases.entry(test.name.split('[').next().unwrap_or_default()).or_default();
            *case += 1;
            let breadth = f64::from(self.breadths.get(&id).copied().unwrap_or(1));
            let guess = CLOSEST_CHANCE / breadth.sqrt() * if *case > 1 { LATER_CASE_SHARE } else { 1.0 };
            // The estimate from each wider part of the code counts as one more run in the next.
            let counts = nearby.iter().filter_map(|counts| (*counts)?.get(&id));
            let chance = counts.fold(guess, |wider, it| (f64::from(it.kills) + wider) / f64::from(it.runs + 1));
            let kills_per_second = chance / (test.duration + LEAST_TEST_TIME).as_secs_f64();
            (!reach.may_infect(id), Reverse(kills_per_second.to_bits()))
        });
        ranked
    }
}
