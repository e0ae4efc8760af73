//! Reads what vitest, Jest and other runners print, and spells the arguments that leave tests out.

use std::sync::LazyLock;

use regex::Regex;

use super::script::Runner;
use crate::adapter::{Stage, SuiteResult};
use crate::model::pattern;
use crate::system::{ExitReason, ProcessOutput};

/// Parts a test's name as vitest does: `file > suite > test`.
const STEP: &str = " > ";

pub(super) fn read(stage: Stage, finished: &ProcessOutput) -> SuiteResult {
    static NO_TESTS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)^(No test files found|No tests found|Error: No test files found|[#ℹ] tests 0$)")
    });
    static SOME_TESTS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^( *Test Files +\d|Test Suites: |[#ℹ] tests [1-9]| +\d+ passing)"));
    static TYPE_ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^.*\berror TS\d+:.*$"));
    let output = &finished.output;
    if NO_TESTS.is_match(output) && !SOME_TESTS.is_match(output) {
        return SuiteResult::NoTests;
    }
    if finished.succeeded() {
        return SuiteResult::Passed;
    }
    let failed = failed_tests(output);
    // ts-jest and a script's own `tsc` check types before a test can run.
    let type_error = TYPE_ERROR.find(output).filter(|_| failed.iter().all(|name| !name.contains(STEP)));
    match type_error {
        Some(error) if stage != Stage::Baseline => SuiteResult::CompileError(error.as_str().trim().to_owned()),
        _ if matches!(finished.ending, ExitReason::Exited(126 | 127)) && failed.is_empty() => {
            SuiteResult::Inconclusive(format!("the test command did not start: {}", finished.last_lines(1)))
        }
        _ => SuiteResult::Failed(failed),
    }
}

fn failed_tests(output: &str) -> Vec<String> {
    // With colours a project's label stands between spaces, and without them between bars.
    static VITEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ FAIL  (?:[ |](\S.*?)[ |] )?(.*?)(?: \[ .* \])?$"));
    static JEST_FILE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^FAIL (.*?)(?: \([\d.]+ m?s.*\))?$"));
    static JEST_TEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^  ● (.*)$"));
    static TAP: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(?:not ok \d+ - (.*)|✖ (.*) \([\d.]+ms\))$"));
    let mut names = Vec::new();
    let mut jest_file = None;
    for line in output.lines() {
        if let Some(found) = VITEST.captures(line) {
            let label = found.get(1).map(|project| format!("|{}| ", project.as_str())).unwrap_or_default();
            names.push(format!("{label}{}", &found[2]));
        } else if let Some(found) = JEST_FILE.captures(line) {
            jest_file = Some(found[1].to_owned());
        } else if let (Some(file), Some(found)) = (&jest_file, JEST_TEST.captures(line)) {
            match &found[1] {
                "Console" => {}
                "Test suite failed to run" => names.push(file.clone()),
                test => names.push(format!("{file}{STEP}{}", test.replace(" › ", STEP))),
            }
        } else if let Some(found) = TAP.captures(line) {
            names.extend(found.get(1).or(found.get(2)).map(|name| name.as_str().to_owned()));
        }
    }
    let mut seen = std::collections::HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    names
}

pub(super) fn args_to_leave_out(runner: &Runner, tests: &[String]) -> Option<Vec<String>> {
    let (mut arguments, mut titles) = (Vec::new(), Vec::new());
    for name in tests {
        let name =
            name.strip_prefix('|').and_then(|rest| rest.split_once("| ")).map_or(name.as_str(), |(_, rest)| rest);
        match (name.split_once(STEP), runner) {
            (_, Runner::Script(_)) => return None,
            (Some((_, title)), _) => titles.push(regex::escape(&title.replace(STEP, " "))),
            (None, Runner::Vitest(_)) => arguments.push(format!("--exclude=**/{name}")),
            (None, Runner::Jest(_)) => arguments.push(format!("--testPathIgnorePatterns={}", regex::escape(name))),
        }
    }
    if !titles.is_empty() {
        arguments.push(format!(r"--testNamePattern=^(?!\s*({})$)", titles.join("|")));
    }
    Some(arguments)
}
