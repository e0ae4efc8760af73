//! The `run` request to `TestHost.java`, and the messages with which `RunReporter.java` answers it.
//!
//! The guest first declares its tests, and then reports what happens inside nested scopes. A scope is one test, or a
//! container such as a class. What a container does outside its tests counts for each of them.

use std::time::Duration;

use crate::adapter::Hits;
use crate::java::instrument::GuestJvm;
use crate::system::ChannelError;

/// A request to run some tests in a JVM's current class loader.
pub struct JUnitRequest<'a> {
    /// The mutant to turn on.
    pub mutant: Option<usize>,
    /// The limit on loop iterations and calls for the whole run.
    pub tick_limit: u64,
    pub time_limit: Duration,
    pub selectors: &'a [JUnitSelector<'a>],
}

/// Selects one test, or a whole class.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct JUnitSelector<'a> {
    pub class: &'a str,
    /// The id of one of the class's tests, or `None` for all.
    pub id: Option<&'a str>,
    /// The limit on loop iterations and calls for that test alone.
    pub tick_limit: u64,
}

/// What the guest has reported about one run.
#[derive(Default)]
pub struct JUnitRun {
    pub tests: Vec<JUnitTestResult>,
    /// The loop iterations and calls in the whole run. Only a traced run reports them.
    pub ticks: u64,
    /// The number of cases that passed or failed.
    pub cases: usize,
    pub first_failure: Option<JUnitFailure>,
    /// Whether something failed outside every scope, such as while JUnit looked for tests.
    pub has_unscoped_failure: bool,
    /// The hits outside every scope.
    pub unscoped_hits: Hits,
    /// The ticks outside every scope.
    pub unscoped_ticks: u64,
    pub exceeded_tick_limit: bool,
    /// Whether a static field or the JVM's global state has a value that it never had in the baseline.
    pub left_state: bool,
    /// Whether threads are left that could disturb another run.
    pub left_threads: bool,
    pub read_standard_input: bool,
    /// Whether the JVM has shut down in an orderly way, as after `System.exit`.
    pub has_exited: bool,
    /// The tests of each open scope, the innermost last.
    open_scopes: Vec<Vec<usize>>,
}

/// What one test did in a run, together with its containers. All cases of a parameterised test are one test.
#[derive(Clone, Debug, Default)]
pub struct JUnitTestResult {
    /// JUnit's id for the test, by which it can be selected.
    pub id: String,
    /// The class that declares the test, which may be nested in the selected one. It is empty if JUnit does not say.
    pub class: String,
    pub method: String,
    pub duration: Duration,
    pub ticks: u64,
    pub hits: Hits,
    pub has_failed: bool,
    /// The static fields that were initialised or changed, as `CLASS#FIELD`.
    pub fields_written: Vec<String>,
}

/// A failure in a run.
#[derive(Clone, Debug)]
pub struct JUnitFailure {
    /// An index into the run's tests, if the failure belongs to one test alone.
    pub test: Option<usize>,
    /// The class of the exception.
    pub exception: String,
}

/// Returns the active mutant as the guest reads it.
pub fn mutant_field(mutant: Option<usize>) -> String {
    mutant.map_or("-1".to_owned(), |mutant| mutant.to_string())
}

impl JUnitRequest<'_> {
    /// Runs the tests. Returns all that the guest has reported, and an error too if it did not get to the end.
    pub fn run(&self, jvm: &mut GuestJvm) -> (JUnitRun, Result<(), ChannelError>) {
        let java_long = |number: u64| number.min(i64::MAX as u64).to_string();
        let fields_of =
            |it: &JUnitSelector| [it.class.into(), it.id.unwrap_or_default().into(), java_long(it.tick_limit)];
        let fields = [mutant_field(self.mutant), java_long(self.tick_limit)];
        let fields = fields.into_iter().chain(self.selectors.iter().flat_map(fields_of));
        let mut run = JUnitRun::default();
        let ending = jvm.request("run", fields, self.time_limit, |kind, fields| run.add_message(kind, fields));
        (run, ending)
    }
}

impl JUnitRun {
    /// Returns the index of the running test, if the innermost open scope holds exactly one.
    pub fn running_test(&self) -> Option<usize> {
        if let Some([test]) = self.open_scopes.last().map(Vec::as_slice) { Some(*test) } else { None }
    }

    /// Adds one of the guest's messages.
    pub fn add_message(&mut self, kind: &str, fields: &[String]) {
        let numbers = || fields.iter().filter_map(|field| field.parse::<u64>().ok());
        match (kind, fields) {
            ("test", [id, class, method]) => {
                let [id, class, method] = [id, class, method].map(String::clone);
                self.tests.push(JUnitTestResult { id, class, method, ..JUnitTestResult::default() });
            }
            ("open", _) => self.open_scopes.push(numbers().map(|test| test as usize).collect()),
            ("close", _) => {
                self.for_tests_in_scope(|test| test.duration += Duration::from_nanos(numbers().sum()));
                self.open_scopes.pop();
            }
            ("hits", _) => self.add_hits(&numbers().collect::<Vec<_>>()),
            ("wrote", _) => self.for_tests_in_scope(|test| test.fields_written.extend_from_slice(fields)),
            ("case", _) => self.cases += 1,
            ("fail", _) => {
                let test = self.running_test();
                self.first_failure.get_or_insert_with(|| JUnitFailure { test, exception: fields.concat() });
                self.has_unscoped_failure |= self.open_scopes.last().is_none_or(Vec::is_empty);
                self.for_tests_in_scope(|test| test.has_failed = true);
            }
            ("tick-limit", _) => self.exceeded_tick_limit = true,
            ("left-state", _) => self.left_state = true,
            ("left-threads", _) => self.left_threads = true,
            ("read-input", _) => self.read_standard_input = true,
            ("exit", _) => self.has_exited = true,
            _ => {}
        }
    }

    /// Adds the numbers of a `hits` message: the ticks, and then each probe with its count.
    fn add_hits(&mut self, numbers: &[u64]) {
        let Some((&ticks, pairs)) = numbers.split_first() else { return };
        let add_to = |hits: &mut Hits| {
            pairs.as_chunks().0.iter().for_each(|&[probe, count]| *hits.entry(probe as usize).or_default() += count);
        };
        self.ticks += ticks;
        if self.open_scopes.is_empty() {
            add_to(&mut self.unscoped_hits);
            self.unscoped_ticks += ticks;
        }
        self.for_tests_in_scope(|test| {
            test.ticks += ticks;
            add_to(&mut test.hits);
        });
    }

    fn for_tests_in_scope(&mut self, mut change: impl FnMut(&mut JUnitTestResult)) {
        self.open_scopes.last().into_iter().flatten().for_each(|&test| change(&mut self.tests[test]));
    }
}
