//! Reads what Rust's standard test harness prints.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::pattern;

static SUMMARY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"test result: \w+\. (\d+) passed; \d+ failed; (\d+) ignored"));

/// The counts of one program's run, if it got to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    pub passed: usize,
    pub ignored: usize,
}

pub fn summaries(output: &str) -> impl Iterator<Item = Summary> {
    let read = |line: regex::Captures| Some(Summary { passed: line[1].parse().ok()?, ignored: line[2].parse().ok()? });
    SUMMARY.captures_iter(output).filter_map(read)
}

/// The tests of a `--list`. A benchmark is run once, like a test.
pub fn listed(output: &str) -> impl Iterator<Item = &str> {
    output.lines().filter_map(|line| line.strip_suffix(": test").or(line.strip_suffix(": benchmark")))
}

/// The names in the list that ends each failed run, where the tests' own output cannot get between the words.
pub fn failed(output: &str) -> Vec<&str> {
    let runs = output.split("\n\ntest result: FAILED");
    let lists = runs.clone().take(runs.count() - 1).filter_map(|run| run.rsplit_once("\nfailures:\n"));
    lists.flat_map(|(_, list)| list.lines().filter_map(|line| line.strip_prefix("    "))).collect()
}

/// Each test that was started, with the rest of its line. With one thread, the last is the one that was running.
pub fn started(output: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = output.lines().filter_map(|line| line.strip_prefix("test ")?.split_once(" ... "));
    lines.map(|(name, rest)| (name.strip_suffix(" - should panic").unwrap_or(name), rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    const OUTPUT: &str = "\nrunning 3 tests\ntest a ... ok\ntest b - should panic ... noise\nFAILED\ntest c ... ignored\n\
        \nfailures:\n\n---- b stdout ----\nfailures:\n    printed\n\nfailures:\n    b\n\
        \ntest result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured\n\nrunning 1 test\ntest d ... ";

    #[test]
    fn failures_come_from_the_closing_list_alone() {
        assert_eq!(failed(OUTPUT), ["b"]);
    }

    #[test]
    fn a_run_that_broke_off_has_a_last_test_but_no_summary() {
        assert_eq!(started(OUTPUT).map(|(name, _)| name).collect::<Vec<_>>(), ["a", "b", "c", "d"]);
        assert_eq!(summaries(OUTPUT).collect::<Vec<_>>(), [Summary { passed: 1, ignored: 1 }]);
    }
}
