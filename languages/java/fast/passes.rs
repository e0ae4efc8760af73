//! What repeated runs of one test class in one loader show. Code that runs less often the second time runs only once in a JVM. Pure.

use std::collections::HashSet;

use super::run::{Hits, Ran, Run};

pub struct Passes {
    pub first: Run,
    /// Only for a class that reaches a mutant.
    pub second: Option<Run>,
    /// Only where it takes that to tell chance from a cache.
    pub third: Option<Run>,
}

impl Passes {
    pub fn new(first: Run) -> Self {
        Self { first, second: None, third: None }
    }

    pub fn needs_second(&self) -> bool {
        !self.first.loose_hits.is_empty() || self.first.tests.iter().any(|test| !test.hits.is_empty())
    }

    pub fn needs_third(&self) -> bool {
        let falls_in_part = |test: &Ran| {
            let again = self.again(test);
            again.is_some_and(|again| fallen(&test.hits, &again.hits).any(|mutant| again.hits.contains_key(&mutant)))
        };
        self.first.tests.iter().any(falls_in_part)
    }

    /// A test of the first pass as the second ran it.
    pub fn again(&self, test: &Ran) -> Option<&Ran> {
        find(self.second.as_ref()?, test)
    }

    /// Whether a test takes another path each time, as one with random inputs does.
    pub fn varies(&self, test: &Ran) -> bool {
        let third = self.third.as_ref().and_then(|third| find(third, test));
        self.again(test).zip(third).is_some_and(|(second, third)| second.hits != third.hits)
    }

    pub fn reached_by(&self, test: &Ran) -> HashSet<usize> {
        let runs = [Some(&self.first), self.second.as_ref(), self.third.as_ref()].into_iter().flatten();
        let hits = runs.flat_map(|run| find(run, test).map(|test| &test.hits).into_iter().chain([&run.loose_hits]));
        hits.flat_map(Hits::keys).copied().collect()
    }

    /// In a test that varies and keeps no state, only a fall to nothing counts.
    pub fn once_only(&self, keeps_state: impl Fn(&Ran) -> bool) -> HashSet<usize> {
        let (Some(second), none) = (&self.second, &Hits::new()) else { return HashSet::new() };
        let mut once: HashSet<usize> = fallen(&self.first.loose_hits, &second.loose_hits).collect();
        for test in &self.first.tests {
            let again = self.again(test).map_or(none, |again| &again.hits);
            let is_chance = self.varies(test) && !keeps_state(test);
            once.extend(fallen(&test.hits, again).filter(|mutant| !is_chance || !again.contains_key(mutant)));
        }
        once
    }
}

/// Tests nearly always keep their places.
fn find<'a>(run: &'a Run, test: &Ran) -> Option<&'a Ran> {
    run.tests.get(test.place).into_iter().chain(&run.tests).find(|other| other.id == test.id)
}

fn fallen<'a>(first: &'a Hits, second: &'a Hits) -> impl Iterator<Item = usize> + 'a {
    first.iter().filter(|(mutant, count)| second.get(mutant).is_none_or(|again| again < count)).map(|(it, _)| *it)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each mutant has its counts in the three passes of one test.
    fn once_only(counts: &[[u64; 3]], keeps_state: bool) -> HashSet<usize> {
        let run = |pass: usize| {
            let hits = counts.iter().map(|counts| counts[pass]).enumerate().filter(|(_, count)| *count > 0).collect();
            let mut run = Run::default();
            run.tests.push(Ran { hits, ..Ran::default() });
            run
        };
        let passes = Passes { first: run(0), second: Some(run(1)), third: Some(run(2)) };
        assert!(passes.needs_third());
        passes.once_only(|_| keeps_state)
    }

    #[test]
    fn any_fall_counts_in_a_test_that_repeats_itself() {
        assert_eq!(once_only(&[[5000, 4999, 4999], [1, 0, 0], [3, 4, 4], [7, 7, 7]], false), HashSet::from([0, 1]));
    }

    #[test]
    fn the_ups_and_downs_of_a_random_test_count_only_if_it_keeps_state() {
        let counts = [[50, 49, 53], [1, 0, 0]];
        assert_eq!(once_only(&counts, false), HashSet::from([1]));
        assert_eq!(once_only(&counts, true), HashSet::from([0, 1]));
    }
}
