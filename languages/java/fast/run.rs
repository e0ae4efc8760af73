//! One run of tests in a JVM, and what the guest says of it.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::guest::Jvm;
use crate::system::Silence;

/// A test as the guest declares it. All cases of a parameterised one are one test.
#[derive(Clone, Debug, Default)]
pub struct Ran {
    pub id: String,
    /// The class that declares it, which may be nested in the one that was selected.
    pub class: String,
    pub method: String,
    /// All of these count what its containers did too.
    pub duration: Duration,
    pub ticks: u64,
    pub reached: HashSet<usize>,
    pub has_failed: bool,
    /// The static fields that appeared or changed.
    pub wrote: Vec<String>,
}

#[derive(Default)]
pub struct Run {
    pub tests: Vec<Ran>,
    /// How often each mutant was reached.
    pub hits: HashMap<usize, u64>,
    pub ticks: u64,
    /// The cases that came to a result.
    pub cases: usize,
    /// Set by the first failure. Holds the test, if the failure was one test's alone.
    pub failure: Option<Option<usize>>,
    pub is_endless: bool,
    pub is_polluted: bool,
    /// It left a thread running.
    pub is_busy: bool,
    pub has_read_input: bool,
    /// The scopes that are open: their tests, and the time of the scopes that have closed inside them.
    open: Vec<(Vec<usize>, Duration)>,
    /// What was reached outside every scope, as tests were being found.
    reached_by_all: HashSet<usize>,
}

pub struct Request<'a> {
    pub mutant: &'a str,
    pub tick_limit: u64,
    pub time_limit: Duration,
    /// A class, and the id of one of its tests, or none for all.
    pub selection: &'a [(&'a str, &'a str)],
}

impl Run {
    /// If the JVM falls silent, the run so far is still given.
    pub fn of(jvm: &mut Jvm, request: &Request) -> (Self, Result<(), Silence>) {
        let tick_limit = request.tick_limit.min(i64::MAX as u64).to_string();
        let selection = request.selection.iter().flat_map(|&(class, id)| [class, id]);
        let mut run = Self::default();
        let fields = [request.mutant, &tick_limit].into_iter().chain(selection);
        let ending = jvm.ask("run", fields, request.time_limit, |word, fields| run.hear(word, fields));
        run.tests.iter_mut().for_each(|test| test.reached.extend(&run.reached_by_all));
        (run, ending)
    }

    /// The test that is running, if there is just one.
    pub fn current(&self) -> Option<usize> {
        if let Some([test]) = self.open.last().map(|(tests, _)| &tests[..]) { Some(*test) } else { None }
    }

    pub fn hear(&mut self, word: &str, fields: &[String]) {
        let numbers = || fields.iter().filter_map(|field| field.parse::<u64>().ok());
        match (word, fields) {
            ("test", [id, class, method]) => {
                self.tests.push(Ran { id: id.clone(), class: class.clone(), method: method.clone(), ..Ran::default() });
            }
            ("open", _) => self.open.push((numbers().map(|test| test as usize).collect(), Duration::ZERO)),
            ("close", _) => {
                let (took, inner) = (Duration::from_nanos(numbers().sum()), self.open.last().map(|scope| scope.1));
                self.for_open_tests(|test| test.duration += took.saturating_sub(inner.unwrap_or_default()));
                self.open.pop();
                self.open.last_mut().into_iter().for_each(|outer| outer.1 += took);
            }
            ("hits", _) => self.note_hits(&numbers().collect::<Vec<_>>()),
            ("wrote", _) => self.for_open_tests(|test| test.wrote.extend_from_slice(fields)),
            ("ran", _) => self.cases += 1,
            ("fail", _) => {
                self.failure = self.failure.or(Some(self.current()));
                self.for_open_tests(|test| test.has_failed = true);
            }
            ("endless", _) => self.is_endless = true,
            ("polluted", _) => self.is_polluted = true,
            ("busy", _) => self.is_busy = true,
            ("input", _) => self.has_read_input = true,
            _ => {}
        }
    }

    /// The ticks, and then each mutant with its count.
    fn note_hits(&mut self, numbers: &[u64]) {
        let Some((&ticks, pairs)) = numbers.split_first() else { return };
        let hits = || pairs.as_chunks().0.iter().map(|&[mutant, count]| (mutant as usize, count));
        hits().for_each(|(mutant, count)| *self.hits.entry(mutant).or_default() += count);
        self.ticks += ticks;
        if self.open.is_empty() {
            self.reached_by_all.extend(hits().map(|(mutant, _)| mutant));
        }
        self.for_open_tests(|test| {
            test.ticks += ticks;
            test.reached.extend(hits().map(|(mutant, _)| mutant));
        });
    }

    fn for_open_tests(&mut self, mut change: impl FnMut(&mut Ran)) {
        self.open.last().into_iter().flat_map(|(tests, _)| tests).for_each(|&test| change(&mut self.tests[test]));
    }
}
