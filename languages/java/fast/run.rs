//! One run of tests in a JVM, and what the guest says of it.

use std::collections::HashMap;
use std::time::Duration;

use super::guest::Jvm;
use crate::system::ChannelError;

/// How often each mutant was reached.
pub type Hits = HashMap<usize, u64>;

/// A test as the guest declares it. All cases of a parameterised one are one test.
#[derive(Clone, Debug, Default)]
pub struct Ran {
    pub id: String,
    /// Among the tests of its run.
    pub place: usize,
    /// The class that declares it, which may be nested in the one that was selected.
    pub class: String,
    pub method: String,
    /// All of these count what its containers did too.
    pub duration: Duration,
    pub ticks: u64,
    pub hits: Hits,
    pub has_failed: bool,
    /// The static fields that appeared or changed.
    pub wrote: Vec<String>,
}

#[derive(Default)]
pub struct Run {
    pub tests: Vec<Ran>,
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
    /// A test has called `System.exit`.
    pub has_exited: bool,
    /// What was reached outside every scope, as tests were being found.
    pub loose_hits: Hits,
    pub loose_ticks: u64,
    /// The tests of each scope that is open.
    open: Vec<Vec<usize>>,
}

pub struct Request<'a> {
    pub mutant: &'a str,
    pub tick_limit: u64,
    pub time_limit: Duration,
    pub selection: &'a [Selector<'a>],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Selector<'a> {
    pub class: &'a str,
    /// One of its tests. Empty for all.
    pub id: &'a str,
    /// For that test alone.
    pub tick_limit: u64,
}

impl Run {
    /// If the JVM falls silent, the run so far is still given.
    pub fn of(jvm: &mut Jvm, request: &Request) -> (Self, Result<(), ChannelError>) {
        let long = |number: u64| number.min(i64::MAX as u64).to_string();
        let selection = request.selection.iter().flat_map(|it| [it.class.into(), it.id.into(), long(it.tick_limit)]);
        let mut run = Self::default();
        let fields = [request.mutant.to_owned(), long(request.tick_limit)].into_iter().chain(selection);
        let ending = jvm.ask("run", fields, request.time_limit, |word, fields| run.hear(word, fields));
        (run, ending)
    }

    /// The test that is running, if there is just one.
    pub fn current(&self) -> Option<usize> {
        if let Some([test]) = self.open.last().map(Vec::as_slice) { Some(*test) } else { None }
    }

    pub fn hear(&mut self, word: &str, fields: &[String]) {
        let numbers = || fields.iter().filter_map(|field| field.parse::<u64>().ok());
        match (word, fields) {
            ("test", [id, class, method]) => {
                let [id, class, method] = [id, class, method].map(String::clone);
                self.tests.push(Ran { id, place: self.tests.len(), class, method, ..Ran::default() });
            }
            ("open", _) => self.open.push(numbers().map(|test| test as usize).collect()),
            ("close", _) => {
                self.for_open_tests(|test| test.duration += Duration::from_nanos(numbers().sum()));
                self.open.pop();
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
            ("exit", _) => self.has_exited = true,
            _ => {}
        }
    }

    /// The ticks, and then each mutant with its count.
    fn note_hits(&mut self, numbers: &[u64]) {
        let Some((&ticks, pairs)) = numbers.split_first() else { return };
        let add_to = |hits: &mut Hits| {
            pairs.as_chunks().0.iter().for_each(|&[mutant, count]| *hits.entry(mutant as usize).or_default() += count);
        };
        self.ticks += ticks;
        if self.open.is_empty() {
            add_to(&mut self.loose_hits);
            self.loose_ticks += ticks;
        }
        self.for_open_tests(|test| {
            test.ticks += ticks;
            add_to(&mut test.hits);
        });
    }

    fn for_open_tests(&mut self, mut change: impl FnMut(&mut Ran)) {
        self.open.last().into_iter().flatten().for_each(|&test| change(&mut self.tests[test]));
    }
}
