//! Picks the lines of a failed command's output that say why it failed, for a message.

use std::sync::LazyLock;

use regex::Regex;

use super::regexes::pattern;

const MAX_LINES: usize = 8;

/// A stack trace as Python prints it: each frame with its source line and the marks below that.
static PYTHON_TRACE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?m)^Traceback \(most recent call last\):\r?\n|^  File ".*", line \d+, in .*\n(?:    .*\n)*"#)
});
/// A stack frame of another runtime, a rule, or a tool's advice on how to get more output.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^\s+(?:at |\.\.\. \d+ (?:more|common)|\d+: +\S+$|❯ )|^stack backtrace:|^note: .*RUST_BACKTRACE|^\W*$",
        r"|^\[ERROR\] *(?:$|urls\[|(?:-> )?\[Help|To see the full|Re-run Maven|For more information|After correcting",
        r"|(?:Please refer to|See) .*(?:dump files|test results))|^npm (?:error|ERR!) (?:A complete log|code|path)",
    ))
});
/// A line that reports a failure, or the place of one.
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^E  |^\s*--> |^\s*(?:left|right|Expected|Received):|[a-z](?:Error|Exception)\b",
        r"|(?i)\b(?:error|fatal|fail(?:s|ed|ure)?|panicked|cannot|could not|not found|no such|no module|not ok)\b",
    ))
});
/// A line about a test that has passed, whose name may speak of failures.
static PASSED_TEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(?:[✓✔√]|ok \d|PASS\b)|(?:\.\.\. ok|PASSED)\b|Failures: 0, Errors: 0|\b0 failed"));

/// Returns a few lines of `output`, with no stack trace. Of a long output it takes the last that report a failure.
pub fn excerpt(output: &str) -> String {
    let output = PYTHON_TRACE.replace_all(output, "");
    let mut lines: Vec<&str> = output.lines().map(str::trim_end).filter(|line| !NOISE.is_match(line)).collect();
    let is_failure = |line: &&str| FAILURE.is_match(line) && !PASSED_TEST.is_match(line);
    if lines.len() > MAX_LINES && lines.iter().any(is_failure) {
        // A line that ends in a colon has its message on the next one.
        let is_announced = |at: usize| at > 0 && lines[at - 1].ends_with(':') && is_failure(&lines[at - 1]);
        let places = (0..lines.len()).filter(|&at| is_failure(&lines[at]) || is_announced(at));
        lines = places.map(|at| lines[at]).collect();
    }
    let mut shown: Vec<&str> = Vec::new();
    for line in lines.into_iter().rev() {
        if shown.len() < MAX_LINES && !shown.contains(&line) {
            shown.insert(0, line);
        }
    }
    shown.join("\n")
}

/// Returns the first line of an error, and an [`excerpt`] of the output that follows it.
pub fn shorten_error(error: &str) -> String {
    let (summary, output) = error.split_once('\n').unwrap_or((error, ""));
    format!("{summary}\n{}", excerpt(output)).trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_output_loses_only_its_stack_trace() {
        let python = "starting\nTraceback (most recent call last):\n  File \"m.py\", line 3, in <module>\n    \
                      import x\n    ^^^^^^^^\nModuleNotFoundError: No module named 'x'\n";
        assert_eq!(excerpt(python), "starting\nModuleNotFoundError: No module named 'x'");
        assert_eq!(excerpt(&python.replace('\n', "\r\n")), excerpt(python));
        let java = format!("Unsupported class file\n{}\t... 12 more\n", "\tat a.B.c(B.java:1)\n".repeat(90));
        assert_eq!(excerpt(&java), "Unsupported class file");
    }

    #[test]
    fn a_long_output_gives_the_lines_that_report_the_failure() {
        let passed: String = (0..30).map(|number| format!("test fails_{number} on an error ... ok\n")).collect();
        let cause = "thread 'a' panicked at src/lib.rs:4:9:\nthe sum is wrong\n  left: 1\n right: 2";
        assert_eq!(excerpt(&format!("{passed}{cause}\n{passed}")), cause);
    }

    #[test]
    fn a_tools_advice_and_class_path_leave_room_for_the_cause() {
        let entries: String = (0..90).map(|index| format!("[ERROR] urls[{index}] = file:/a.jar\n")).collect();
        let advice = "[ERROR] -> [Help 1]\n[ERROR] \n[ERROR] Re-run Maven using the -X switch\n";
        assert_eq!(excerpt(&format!("[ERROR] A plugin failed\n{entries}{advice}")), "[ERROR] A plugin failed");
    }

    #[test]
    fn an_output_that_names_no_failure_gives_its_end() {
        let output: String = (1..=20).map(|number| format!("step {number}\n")).collect();
        assert!(excerpt(&output).starts_with("step 13\n") && excerpt(&output).ends_with("step 20"));
    }
}
