//! Which tests to run for one mutant, in which order and how cleanly. Pure.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use crate::adapter::Isolation;
use crate::model::{Mutant, Reach, RequiredIsolation, TestId, Trace};

#[derive(Debug, PartialEq, Eq)]
pub struct Step {
    pub tests: Vec<TestId>,
    pub isolation: Isolation,
    /// Whether a pass makes the mutant a survivor. Any step can give a kill.
    pub conclusive: bool,
}

/// A try that cannot make a survivor may cost this part of the step that can.
const STEPS_PER_TRY: u32 = 8;

/// The steps to take until one gives a verdict. `likeliest` is what [`Killers::rank`] gives.
pub fn steps(trace: &Trace, reach: &Reach, likeliest: &[TestId]) -> Vec<Step> {
    let independent = || likeliest.iter().copied().filter(|&test| !trace.tests[test].needs_order);
    let keeps_order = reach.required_tests.is_some() || independent().count() < likeliest.len();
    let mut judges = reach.required_tests.clone().unwrap_or_else(|| likeliest.to_vec());
    if reach.required_tests.is_none() && keeps_order {
        judges.sort_unstable();
    }
    judges.retain(|&test| !trace.tests[test].flaky);

    let step = |tests, isolation, conclusive| Step { tests, isolation, conclusive };
    let cost = duration(trace, &judges);
    let mut steps = Vec::new();
    match reach.isolation {
        RequiredIsolation::Warm => steps.push(step(judges.clone(), Isolation::Warm, true)),
        RequiredIsolation::FreshToSurvive => {
            let budget = trace.warm_budget.map_or(Duration::MAX, |least| least.max(cost / STEPS_PER_TRY));
            steps.push(step(within(trace, budget, independent()), Isolation::Warm, false));
        }
        RequiredIsolation::Fresh if keeps_order && judges.len() > 1 => {
            steps.push(step(independent().take(1).collect(), Isolation::Fresh, false));
            let mut guesses = within(trace, cost / STEPS_PER_TRY, independent());
            guesses.sort_unstable();
            if guesses.len() > 1 && 2 * duration(trace, &guesses) < cost {
                steps.push(step(guesses, Isolation::Fresh, false));
            }
        }
        RequiredIsolation::Fresh => {}
    }
    steps.push(step(judges, Isolation::Fresh, true));
    steps.retain(|step| !step.tests.is_empty());
    steps
}

/// The step for a mutant that left state behind.
pub fn whole_suite(trace: &Trace) -> Step {
    let tests = (0..trace.tests.len()).filter(|&test| !trace.tests[test].flaky).collect();
    Step { tests, isolation: Isolation::Fresh, conclusive: true }
}

/// The first test, and as many more as the budget pays for.
fn within(trace: &Trace, budget: Duration, tests: impl Iterator<Item = TestId>) -> Vec<TestId> {
    let mut spent = Duration::ZERO;
    let affordable = |&(place, test): &(usize, TestId)| {
        spent += trace.tests[test].duration;
        place == 0 || spent <= budget
    };
    tests.enumerate().take_while(affordable).map(|(_, test)| test).collect()
}

/// What these tests cost in the baseline.
pub fn duration(trace: &Trace, tests: &[TestId]) -> Duration {
    let apart: Duration = tests.iter().map(|&test| trace.tests[test].duration).sum();
    trace.start_time + apart.min(trace.suite_time)
}

/// Who killed the mutants so far, from which the next killer is guessed.
#[derive(Default)]
pub struct Killers {
    places: HashMap<Place, HashMap<TestId, u32>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Place {
    Line(String, usize),
    Function(String, Option<usize>),
    File(String),
}

fn places(mutant: &Mutant) -> [Place; 3] {
    let file = || mutant.source.path.clone();
    let function = mutant.function.as_ref().map(|function| function.span.start);
    [Place::Line(file(), mutant.line()), Place::Function(file(), function), Place::File(file())]
}

impl Killers {
    pub fn record(&mut self, mutant: &Mutant, killer: TestId) {
        for place in places(mutant) {
            *self.places.entry(place).or_default().entry(killer).or_default() += 1;
        }
    }

    /// The tests that may kill a mutant, the likeliest first. The nearest kills count most. Among tests with none,
    /// one case of each parametrised test comes before any second, and then the quickest.
    pub fn rank(&self, trace: &Trace, mutant: &Mutant, reach: &Reach) -> Vec<TestId> {
        let nearby = places(mutant).map(|place| self.places.get(&place));
        let mut cases: HashMap<&str, usize> = HashMap::new();
        let mut ranked = [&reach.tests[..], &reach.guesses].concat();
        // Whichever test comes first reaches code that runs once, and the one that checks it may be any other.
        if let (RequiredIsolation::Fresh, Some(required_tests), Some(in_file)) =
            (reach.isolation, &reach.required_tests, nearby[2])
        {
            ranked.extend(required_tests.iter().filter(|test| in_file.contains_key(test)));
            ranked.sort_unstable();
            ranked.dedup();
        }
        ranked.retain(|&test| !trace.tests[test].flaky);
        ranked.sort_by_cached_key(|&id| {
            let test = &trace.tests[id];
            let kills = nearby.map(|killers| killers.and_then(|killers| killers.get(&id)).copied().unwrap_or(0));
            let case = cases.entry(test.name.split('[').next().unwrap_or_default()).or_default();
            *case += 1;
            (Reverse([kills[0], kills[1], kills[2].min(1)]), *case > 1, test.duration)
        });
        ranked
    }
}

#[cfg(test)]
mod tests;
