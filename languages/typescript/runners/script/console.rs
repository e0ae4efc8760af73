//! Reads a test script's results from its console output, since polymut cannot add a reporter to an unknown command.
//!
//! It recognises the output of vitest, Jest, Mocha, `node --test` and TAP.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::pattern;
use crate::typescript::runners::results::NodeTestResults;
use crate::typescript::runners::test_names::{SEPARATOR, project_prefix};

/// Returns what the output says about the tests. A script may have started several runners.
pub fn read(output: &str) -> NodeTestResults {
    static NO_TESTS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)^(No test files found|No tests found|Error: No test files found|[#ℹ] tests 0$)")
    });
    static SOME_TESTS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^( *Test Files +\d|Test Suites: |[#ℹ] tests [1-9]| +\d+ passing)"));
    let found_no_tests = NO_TESTS.is_match(output) && !SOME_TESTS.is_match(output);
    NodeTestResults { found_no_tests, failed: failed_tests(output), failed_ids: Vec::new() }
}

fn failed_tests(output: &str) -> Vec<String> {
    // A project's name stands between spaces if the output had colours, and otherwise between bars.
    static VITEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ FAIL  (?:[ |](\S.*?)[ |] )?(.*?)(?: \[ .* \])?$"));
    static JEST_FILE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^FAIL (.*?)(?: \([\d.]+ m?s.*\))?$"));
    static JEST_TEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^  ● (.*)$"));
    static TAP: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(?:not ok \d+ - (.*)|✖ (.*) \([\d.]+ms\))$"));
    let mut names = Vec::new();
    let mut jest_file = None;
    for line in output.lines() {
        if let Some(found) = VITEST.captures(line) {
            names.push(project_prefix(found.get(1).map_or("", |project| project.as_str())) + &found[2]);
        } else if let Some(found) = JEST_FILE.captures(line) {
            jest_file = Some(found[1].to_owned());
        } else if let (Some(file), Some(found)) = (&jest_file, JEST_TEST.captures(line)) {
            match &found[1] {
                "Console" => {}
                "Test suite failed to run" => names.push(file.clone()),
                test => names.push(format!("{file}{SEPARATOR}{}", test.replace(" › ", SEPARATOR))),
            }
        } else if let Some(found) = TAP.captures(line) {
            names.extend(found.get(1).or(found.get(2)).map(|name| name.as_str().to_owned()));
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_are_named_in_the_output_of_each_runner() {
        let table: [(&str, &[&str]); 3] = [
            (" FAIL  |web| a.ts > fare\n FAIL  b.ts [ b.ts ]", &["|web| a.ts > fare", "b.ts"]),
            ("FAIL ./a.js (5.1 s)\n  ● Console\n  ● fare › rounds", &["./a.js > fare > rounds"]),
            ("ok 1 - adds\nnot ok 2 - rounds", &["rounds"]),
        ];
        for (output, names) in table {
            assert_eq!(read(output).failed, names);
        }
    }

    #[test]
    fn a_script_has_no_tests_only_if_none_of_its_runners_found_any() {
        assert!(read("No tests found, exiting with code 1").found_no_tests);
        assert!(!read("No tests found, exiting with code 0\n# tests 3").found_no_tests);
    }
}
