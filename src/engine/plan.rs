//! Which tests to run for one mutant, in which order and how cleanly. Pure.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use crate::language::Isolation;
use crate::model::{Mutant, Reach, TestId, Trace, Warmth};

#[derive(Debug, PartialEq, Eq)]
pub struct Step {
    pub tests: Vec<TestId>,
    pub isolation: Isolation,
    /// Whether a pass makes the mutant a survivor. Any step can give a kill.
    pub conclusive: bool,
}

/// The steps to take until one gives a verdict. `likeliest` holds the reaching tests, the likeliest killer first.
pub fn steps(trace: &Trace, reach: &Reach, likeliest: &[TestId]) -> Vec<Step> {
    let independent = || likeliest.iter().copied().filter(|&test| !trace.tests[test].needs_order);
    let mut judges = reach.witnesses.clone().unwrap_or_else(|| likeliest.to_vec());
    if reach.witnesses.is_none() && independent().count() < likeliest.len() {
        judges.sort_unstable();
    }
    judges.retain(|&test| !trace.tests[test].flaky);

    let step = |tests, isolation, conclusive| Step { tests, isolation, conclusive };
    let first = match reach.warmth {
        Warmth::Everything => step(judges.clone(), Isolation::Warm, true),
        Warmth::KillsOnly => step(within(trace, independent()), Isolation::Warm, false),
        Warmth::Nothing => {
            let guesses = usize::from(reach.witnesses.is_some() && judges.len() > 1);
            step(independent().take(guesses).collect(), Isolation::Fresh, false)
        }
    };
    [first, step(judges, Isolation::Fresh, true)].into_iter().filter(|step| !step.tests.is_empty()).collect()
}

/// The step for a mutant that left state behind.
pub fn whole_suite(trace: &Trace) -> Step {
    let tests = (0..trace.tests.len()).filter(|&test| !trace.tests[test].flaky).collect();
    Step { tests, isolation: Isolation::Fresh, conclusive: true }
}

fn within(trace: &Trace, tests: impl Iterator<Item = TestId>) -> Vec<TestId> {
    let budget = trace.warm_budget.unwrap_or(Duration::MAX);
    let mut spent = Duration::ZERO;
    let affordable = |&test: &TestId| {
        let is_affordable = spent <= budget;
        spent += trace.tests[test].duration;
        is_affordable
    };
    tests.take_while(affordable).collect()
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

    /// The nearest kills count most. Among tests with none, one case of each
    /// parametrised test comes before any second, and then the quickest.
    pub fn rank(&self, trace: &Trace, mutant: &Mutant, tests: &[TestId]) -> Vec<TestId> {
        let nearby = places(mutant).map(|place| self.places.get(&place));
        let mut cases: HashMap<&str, usize> = HashMap::new();
        let mut ranked = tests.to_vec();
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
mod tests {
    use super::*;
    use crate::model::Test;

    /// Test 2 needs order, and test 3 is flaky.
    fn trace() -> Trace {
        let test =
            |id| Test { duration: Duration::from_millis(8), needs_order: id == 2, flaky: id == 3, ..Test::default() };
        Trace { tests: (0..6).map(test).collect(), warm_budget: Some(Duration::from_millis(10)), ..Trace::default() }
    }

    fn plan(
        warmth: Warmth,
        witnesses: Option<Vec<TestId>>,
        likeliest: &[TestId],
    ) -> Vec<(Vec<TestId>, Isolation, bool)> {
        let reach = Reach { warmth, witnesses, ..Reach::default() };
        steps(&trace(), &reach, likeliest)
            .into_iter()
            .map(|step| (step.tests, step.isolation, step.conclusive))
            .collect()
    }

    #[test]
    fn a_warm_try_is_short_and_never_makes_a_survivor() {
        let expected = [(vec![5, 1], Isolation::Warm, false), (vec![5, 1, 0], Isolation::Fresh, true)];
        assert_eq!(plan(Warmth::KillsOnly, None, &[5, 1, 0]), expected);
    }

    #[test]
    fn a_test_that_needs_order_puts_all_in_order() {
        let expected = [(vec![4], Isolation::Warm, false), (vec![2, 4], Isolation::Fresh, true)];
        assert_eq!(plan(Warmth::KillsOnly, None, &[4, 2]), expected);
    }

    #[test]
    fn witnesses_decide_after_one_guess_and_flaky_ones_are_left_out() {
        let expected = [(vec![4], Isolation::Fresh, false), (vec![1, 2, 4], Isolation::Fresh, true)];
        assert_eq!(plan(Warmth::Nothing, Some(vec![1, 2, 3, 4]), &[2, 4, 1]), expected);
    }

    #[test]
    fn nothing_runs_for_a_mutant_that_no_test_reaches() {
        assert_eq!(plan(Warmth::Everything, None, &[]), []);
    }
}
