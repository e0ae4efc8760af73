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
    /// The mutants to turn on.
    pub mutants: &'a [usize],
    /// The limit that the guest applies to the whole run.
    pub loop_limit: LoopLimit,
    /// The limit after which the JVM is given up.
    pub time_limit: Duration,
    /// For a framework that runs its classes together, none stands for the whole run.
    pub selectors: &'a [JUnitSelector<'a>],
}

/// Selects one test, or a whole class.
#[derive(Clone, Copy)]
pub struct JUnitSelector<'a> {
    pub class: &'a str,
    /// The id of one of the class's tests with the limit for that test alone, or `None` for all.
    pub test: Option<(&'a str, LoopLimit)>,
}

/// A number of loop iterations and calls, and the CPU time for which they may go on after that.
#[derive(Clone, Copy)]
pub struct LoopLimit {
    pub ticks: u64,
    pub time: Duration,
}

impl LoopLimit {
    /// The limit that is never reached.
    pub const NONE: Self = Self { ticks: u64::MAX, time: Duration::ZERO };

    fn fields(self) -> [String; 2] {
        [self.ticks.min(i64::MAX as u64).to_string(), self.time.as_millis().to_string()]
    }
}

impl<'a> JUnitSelector<'a> {
    /// Selects all tests of a class.
    pub fn whole(class: &'a str) -> Self {
        Self { class, test: None }
    }
}

/// What the guest has reported about one run.
#[derive(Default)]
pub struct JUnitRun {
    pub tests: Vec<JUnitTestResult>,
    /// The loop iterations and calls in the whole run. Only a traced run reports them.
    pub ticks: u64,
    pub first_failure: Option<JUnitFailure>,
    /// Whether something failed outside every scope, such as while JUnit looked for tests.
    pub has_unscoped_failure: bool,
    /// The hits outside every scope.
    pub unscoped_hits: Hits,
    /// The ticks outside every scope.
    pub unscoped_ticks: u64,
    /// The time that the framework and the set-up of whole suites have taken outside every scope.
    pub overhead: Duration,
    pub exceeded_loop_limit: bool,
    /// Whether a failure was due to a `StackOverflowError`.
    pub has_overflowed: bool,
    /// Whether this or an earlier run has changed state of the JVM that no new class loader is free of.
    pub changed_registries: bool,
    /// What may hold other state from this or an earlier run, which no check would see.
    pub unwatched_state: Option<String>,
    /// Whether a static field or the JVM's global state has a value that it never had in the baseline.
    pub left_state: bool,
    /// Whether threads are left that could disturb another run.
    pub left_threads: bool,
    pub read_standard_input: bool,
    /// Whether the JVM has shut down in an orderly way, as after `System.exit`.
    pub has_exited: bool,
    /// The tests of each open scope, the innermost last.
    open_scopes: Vec<Vec<usize>>,
    /// Whether a scope inside the innermost open one has been closed.
    has_closed_scope: bool,
    /// Each test with one that must run before it.
    needs: Vec<(usize, usize)>,
    /// The number of tests that have started.
    started: usize,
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
    /// The number of its cases that passed or failed.
    pub cases: usize,
    pub has_failed: bool,
    /// Whether it has looked for one of the project's class files.
    pub reads_classes: bool,
    /// Whether it has failed with a `StackOverflowError`.
    pub has_overflowed: bool,
    /// The static fields that were initialised or changed, as `CLASS#FIELD`.
    pub fields_written: Vec<String>,
    /// Whether the framework says that it may depend on any other test of its class.
    pub is_ordered: bool,
    /// Its place in the order in which the tests started.
    place: Option<usize>,
}

/// A failure in a run.
#[derive(Clone, Debug)]
pub struct JUnitFailure {
    /// An index into the run's tests, if the failure belongs to one test alone.
    pub test: Option<usize>,
    /// Whether it belongs to a container of several tests, and came after some of them had ended.
    pub follows_tests: bool,
    /// The class of the exception.
    pub exception: String,
}

/// Returns the active mutants as the guest reads them.
pub fn mutants_field(mutants: &[usize]) -> String {
    if mutants.is_empty() { "-1".to_owned() } else { Vec::from_iter(mutants.iter().map(usize::to_string)).join(" ") }
}

impl JUnitRequest<'_> {
    /// Runs the tests, and gives the JVM up if `should_stop` says so after a failure.
    /// Returns all that the guest has reported, and an error too if it did not get to the end.
    pub fn run_until(
        &self,
        jvm: &mut GuestJvm,
        should_stop: impl Fn(&JUnitRun) -> bool,
    ) -> (JUnitRun, Result<(), ChannelError>) {
        let fields_of = |selector: &JUnitSelector| {
            let (id, limit) = selector.test.unwrap_or(("", LoopLimit::NONE));
            [selector.class.to_owned(), id.to_owned()].into_iter().chain(limit.fields())
        };
        let fields = [mutants_field(self.mutants)].into_iter().chain(self.loop_limit.fields());
        let fields = fields.chain(self.selectors.iter().flat_map(fields_of));
        let mut run = JUnitRun::default();
        let ending = jvm.request_while("run", fields, self.time_limit, |kind, fields| {
            run.add_message(kind, fields);
            kind != "fail" || !should_stop(&run)
        });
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
            ("open", _) => {
                self.open_scopes.push(numbers().map(|test| test as usize).collect());
                self.has_closed_scope = false;
                if let Some(test) = self.running_test().filter(|&test| self.tests[test].place.is_none()) {
                    self.tests[test].place = Some(self.started);
                    self.started += 1;
                }
            }
            ("needs", [test, needed]) => self.needs.extend(test.parse().ok().zip(needed.parse().ok())),
            ("ordered", _) => numbers().for_each(|test| self.tests[test as usize].is_ordered = true),
            ("overhead", _) => self.overhead += Duration::from_nanos(numbers().sum()),
            ("close", _) => {
                self.for_tests_in_scope(|test| test.duration += Duration::from_nanos(numbers().sum()));
                self.open_scopes.pop();
                self.has_closed_scope = true;
            }
            ("hits", _) => self.add_hits(&numbers().collect::<Vec<_>>()),
            ("wrote", _) => self.for_tests_in_scope(|test| test.fields_written.extend_from_slice(fields)),
            ("case", _) => {
                let test = self.open_scopes.last().and_then(|scope| scope.first());
                test.into_iter().for_each(|&test| self.tests[test].cases += 1);
            }
            ("read-classes", _) => self.for_tests_in_scope(|test| test.reads_classes = true),
            ("fail", _) => {
                let test = self.running_test();
                let follows_tests = test.is_none() && self.has_closed_scope;
                self.first_failure.get_or_insert_with(|| JUnitFailure {
                    test,
                    follows_tests,
                    exception: fields.concat(),
                });
                self.has_unscoped_failure |= self.open_scopes.last().is_none_or(Vec::is_empty);
                self.for_tests_in_scope(|test| test.has_failed = true);
            }
            ("overflow", _) => {
                self.has_overflowed = true;
                self.for_tests_in_scope(|test| test.has_overflowed = true);
            }
            ("loop-limit", _) => self.exceeded_loop_limit = true,
            ("changed-registries", _) => self.changed_registries = true,
            ("unwatched-state", _) => self.unwatched_state = Some(fields.concat()),
            ("left-state", _) => self.left_state = true,
            ("left-threads", _) => self.left_threads = true,
            ("read-input", _) => self.read_standard_input = true,
            ("exit", _) => self.has_exited = true,
            _ => {}
        }
    }

    /// Splits a run of several classes into one for each, in the order in which their tests started.
    /// What a test needs to have run before it counts as part of that test.
    pub fn split_by_class(mut self) -> Vec<(String, Self)> {
        let own = self.tests.clone();
        for &(test, needed) in &self.needs {
            let (test, needed) = (&mut self.tests[test], &own[needed]);
            if !test.is_ordered || test.class != needed.class {
                (test.duration, test.ticks) = (test.duration + needed.duration, test.ticks + needed.ticks);
                needed.hits.iter().for_each(|(&probe, count)| *test.hits.entry(probe).or_default() += count);
            }
        }
        let mut tests = std::mem::take(&mut self.tests);
        tests.sort_by_key(|test| test.place.unwrap_or(usize::MAX));
        let mut parts: Vec<(String, Self)> = Vec::new();
        for test in tests {
            let place = parts.iter().rposition(|(class, _)| *class == test.class).unwrap_or(parts.len());
            if place == parts.len() {
                parts.push((test.class.clone(), self.part_with_no_tests()));
            }
            let part = &mut parts[place].1;
            if let Some(failure) = self.first_failure.clone().filter(|_| test.has_failed) {
                part.first_failure.get_or_insert(JUnitFailure { test: Some(part.tests.len()), ..failure });
            }
            part.ticks += test.ticks;
            part.tests.push(test);
        }
        if parts.is_empty() {
            parts.push(("the suite".to_owned(), self.part_with_no_tests()));
        }
        let first = &mut parts[0].1;
        (first.overhead, first.unscoped_ticks) = (self.overhead, self.unscoped_ticks);
        parts
    }

    fn part_with_no_tests(&self) -> Self {
        let failure = self.first_failure.clone().filter(|_| self.has_unscoped_failure);
        Self {
            first_failure: failure.map(|failure| JUnitFailure { test: None, ..failure }),
            has_unscoped_failure: self.has_unscoped_failure,
            unscoped_hits: self.unscoped_hits.clone(),
            ..Self::default()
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
