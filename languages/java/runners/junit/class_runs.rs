//! The baseline's runs of one test class in one class loader, and what they show about running its tests in a trial.

use std::collections::HashSet;
use std::time::Duration;

use super::protocol::{JUnitRun, JUnitTestResult};
use super::suite::{ClassLoadingCost, JUnitTest};
use crate::adapter::Observation;
use crate::java::project::test_name;

/// Source text by which a class asks for an order of its tests, or for one instance for all of them.
const ORDER_ANNOTATIONS: &[&str] = &["TestMethodOrder", "TestClassOrder", "FixMethodOrder", "PER_CLASS"];
/// Loading classes is not taken to slow any one test down by more than this.
const MAX_LOADING_TIME: Duration = Duration::from_secs(10);

/// One test class and its runs.
pub struct TestClassRuns {
    /// The class's full name.
    pub class: String,
    /// Its source file, relative to the root.
    file: Option<String>,
    is_ordered: bool,
    /// The run in which its classes were loaded.
    pub first: JUnitRun,
    pub repeats: Vec<JUnitRun>,
    /// The ids of the tests that have passed in a second class loader of the same JVM.
    pub passed_in_second_loader: HashSet<String>,
}

impl TestClassRuns {
    /// Starts with a class's first run. `source` is the text of its file, or empty if that is unknown.
    pub fn new(class: String, file: Option<String>, source: &[u8], first: JUnitRun) -> Self {
        let source = String::from_utf8_lossy(source);
        let is_ordered = ORDER_ANNOTATIONS.iter().any(|annotation| source.contains(annotation))
            || first.tests.iter().any(|test| test.is_ordered);
        Self { class, file, is_ordered, first, repeats: Vec::new(), passed_in_second_loader: HashSet::new() }
    }

    /// Returns the key of a test for the engine. It holds the class, since a suite class runs other classes' tests.
    pub fn key_of(&self, test: &JUnitTestResult) -> String {
        format!("{} {}", self.class, test.id)
    }

    /// Returns the latest run's tests for the engine. Hits and failures outside all of them count for each.
    pub fn latest_observations(&self) -> impl Iterator<Item = Observation> {
        let run = self.repeats.last().unwrap_or(&self.first);
        run.tests.iter().map(|test| {
            let mut hits = test.hits.clone();
            run.unscoped_hits.iter().for_each(|(&probe, count)| *hits.entry(probe).or_default() += count);
            Observation {
                key: self.key_of(test),
                name: test_name(if test.class.is_empty() { &self.class } else { &test.class }, &test.method),
                file: self.file.clone(),
                passed: !test.has_failed && !run.has_unscoped_failure,
                duration: test.duration,
                ticks: test.ticks,
                hits,
                globals_written: test.fields_written.clone(),
                ..Observation::default()
            }
        })
    }

    /// Returns the class's tests by their keys. `changed_fields` are the static fields that tests of the process change.
    pub fn tests(&self, process: usize, changed_fields: &HashSet<String>) -> impl Iterator<Item = (String, JUnitTest)> {
        let passes_again = self.repeats.first().is_some_and(|run| run.first_failure.is_none());
        let mut fields_written = self.first.tests.iter().flat_map(|test| &test.fields_written);
        let needs_whole_class =
            !passes_again || self.is_ordered || fields_written.any(|field| changed_fields.contains(field));
        let class_duration = self.duration();
        self.first.tests.iter().map(move |test| {
            let (class, id, duration) = (self.class.clone(), test.id.clone(), test.duration);
            let ticks = if needs_whole_class { self.first.ticks } else { test.ticks };
            let needs_new_jvm = !self.passed_in_second_loader.contains(&id);
            let traced =
                JUnitTest { process, class, id, needs_whole_class, needs_new_jvm, duration, class_duration, ticks };
            (self.key_of(test), traced)
        })
    }

    /// Returns the time of the class's tests in its first run.
    pub fn duration(&self) -> Duration {
        self.first.tests.iter().map(|test| test.duration).sum()
    }

    /// Returns how much more the first run has cost than the second.
    pub fn load_cost(&self) -> ClassLoadingCost {
        let of_test = |(index, first): (usize, &JUnitTestResult)| {
            let second = self.repeated(0, index).unwrap_or(first);
            // The ticks of a test with random inputs differ by chance.
            let is_random = self.repeated(1, index).is_some_and(|third| third.hits != second.hits);
            ClassLoadingCost {
                time: first.duration.saturating_sub(second.duration).min(MAX_LOADING_TIME),
                ticks: if is_random { 0 } else { first.ticks.saturating_sub(second.ticks) },
            }
        };
        let unscoped = ClassLoadingCost { time: self.first.overhead, ticks: self.first.unscoped_ticks };
        self.first.tests.iter().enumerate().map(of_test).chain([unscoped]).sum()
    }

    /// Finds a test of the first run in a repeat. It nearly always has the same index there.
    fn repeated(&self, repeat: usize, index: usize) -> Option<&JUnitTestResult> {
        let tests = &self.repeats.get(repeat)?.tests;
        tests.get(index).into_iter().chain(tests).find(|test| test.id == self.first.tests[index].id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Makes a run from the guest's messages, whose fields are separated by spaces here.
    fn run(messages: &[&str]) -> JUnitRun {
        let mut run = JUnitRun::default();
        for message in ["test a T a", "test b T b"].iter().chain(messages) {
            let words: Vec<String> = message.split(' ').map(str::to_owned).collect();
            run.add_message(&words[0], &words[1..]);
        }
        run
    }

    fn class(source: &str, first: &[&str], repeats: &[&[&str]]) -> TestClassRuns {
        let first = TestClassRuns::new("T".to_owned(), None, source.as_bytes(), run(first));
        TestClassRuns { repeats: repeats.iter().map(|messages| run(messages)).collect(), ..first }
    }

    #[test]
    fn hits_and_failures_outside_the_tests_count_for_each() {
        let class = class("", &["hits 0 7 1", "open 0", "hits 0 7 2", "close 0", "fail Error"], &[]);
        let seen = Vec::from_iter(class.latest_observations().map(|test| (test.name, test.hits[&7], test.passed)));
        assert_eq!(seen, [("T#a".to_owned(), 3, false), ("T#b".to_owned(), 1, false)]);
    }

    #[test]
    fn a_class_runs_whole_if_it_has_an_order_keeps_state_or_fails_when_repeated() {
        let first = ["open 0", "hits 5", "wrote T#count", "close 0", "open 1", "hits 20", "close 0"];
        let first_test = |source: &str, repeat: &[&str], changed: &str| {
            let class = class(source, &first, &[repeat]);
            class.tests(0, &HashSet::from([changed.to_owned()])).next().map(|(_, it)| (it.needs_whole_class, it.ticks))
        };
        assert_eq!(first_test("", &[], "T#other"), Some((false, 5)));
        assert_eq!(first_test("@TestMethodOrder", &[], "T#other"), Some((true, 25)));
        assert_eq!(first_test("", &[], "T#count"), Some((true, 25)));
        assert_eq!(first_test("", &["open 1", "fail Error", "close 0"], "T#other"), Some((true, 25)));
    }

    #[test]
    fn a_run_of_several_classes_is_split_in_the_order_of_their_tests_with_what_each_needs() {
        let messages =
            ["test c U c", "needs 0 2", "open 2", "hits 4 7 1", "close 0", "open 0", "fail Error", "close 0"];
        let parts = run(&messages).split_by_class();
        let seen = Vec::from_iter(parts.iter().map(|(class, run)| (&**class, run.ticks, run.first_failure.is_some())));
        assert_eq!(seen, [("U", 4, false), ("T", 4, true)]);
        assert_eq!(parts[1].1.tests[0].hits[&7], 1);
    }

    #[test]
    fn the_extra_ticks_of_a_first_run_are_due_to_loading_unless_the_test_is_random() {
        let (first, second) = (["hits 3", "open 0", "hits 100 7 9", "close 0"], ["open 0", "hits 40 7 4", "close 0"]);
        assert_eq!(class("", &first, &[&second, &second]).load_cost().ticks, 63);
        assert_eq!(class("", &first, &[&second, &["open 0", "hits 70 7 6", "close 0"]]).load_cost().ticks, 3);
    }
}
