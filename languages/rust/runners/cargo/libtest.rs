//! Reads the output of libtest, Rust's standard test harness. Its JSON format is not available on stable Rust.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::pattern;

static SUMMARY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"test result: \w+\. (\d+) passed; \d+ failed; (\d+) ignored"));

/// The counts that a test program prints if it runs to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LibtestSummary {
    pub passed: usize,
    pub ignored: usize,
}

/// The line that libtest prints for one test.
pub struct LibtestLine<'a> {
    pub name: &'a str,
    pub should_panic: bool,
    /// The rest of the line, such as `ok` or `ignored`. Output that libtest cannot capture may come first.
    pub result: &'a str,
}

/// Returns the summary of each program that ran to its end.
pub fn summaries(output: &str) -> impl Iterator<Item = LibtestSummary> {
    let read =
        |line: regex::Captures| Some(LibtestSummary { passed: line[1].parse().ok()?, ignored: line[2].parse().ok()? });
    SUMMARY.captures_iter(output).filter_map(read)
}

/// Returns the names in the output of `--list`. Benchmarks are included, since `cargo test` runs each once.
pub fn listed_tests(output: &str) -> impl Iterator<Item = &str> {
    output.lines().filter_map(|line| line.strip_suffix(": test").or(line.strip_suffix(": benchmark")))
}

/// Returns the names of the failed tests. They come from the list that ends each failed run, which the tests' own
/// output cannot interrupt.
pub fn failed_tests(output: &str) -> Vec<&str> {
    let runs = output.split("\n\ntest result: FAILED");
    let lists = runs.clone().take(runs.count() - 1).filter_map(|run| run.rsplit_once("\nfailures:\n"));
    lists.flat_map(|(_, list)| list.lines().filter_map(|line| line.strip_prefix("    "))).collect()
}

/// Returns the test in which a program crashed. Only a program with one thread names a test before it ends.
pub fn crashed_test(output: &str) -> Option<&str> {
    let has_ended = |line: &LibtestLine| line.result == "ok" || line.result.starts_with("ignored");
    test_lines(output).last().filter(|line| !has_ended(line)).map(|line| line.name)
}

/// Returns the line of each test that libtest has named.
pub fn test_lines(output: &str) -> impl Iterator<Item = LibtestLine<'_>> {
    let lines = output.lines().filter_map(|line| line.strip_prefix("test ")?.split_once(" ... "));
    lines.map(|(title, result)| {
        let panicking = title.strip_suffix(" - should panic");
        LibtestLine { name: panicking.unwrap_or(title), should_panic: panicking.is_some(), result }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTPUT: &str = "\nrunning 3 tests\ntest a ... ok\ntest b - should panic ... noise\nFAILED\ntest c ... ignored\n\
        \nfailures:\n\n---- b stdout ----\nfailures:\n    printed\n\nfailures:\n    b\n\
        \ntest result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured\n\nrunning 1 test\ntest d ... ";

    #[test]
    fn failures_come_from_the_closing_list_alone() {
        assert_eq!(failed_tests(OUTPUT), ["b"]);
    }

    #[test]
    fn a_run_that_crashed_has_a_last_test_but_no_summary() {
        let lines: Vec<_> = test_lines(OUTPUT).map(|line| (line.name, line.should_panic)).collect();
        assert_eq!(lines, [("a", false), ("b", true), ("c", false), ("d", false)]);
        assert_eq!([OUTPUT, "test a ... ok\n"].map(crashed_test), [Some("d"), None]);
        assert_eq!(summaries(OUTPUT).collect::<Vec<_>>(), [LibtestSummary { passed: 1, ignored: 1 }]);
    }
}
