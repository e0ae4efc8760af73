//! The output of `--timings`, which shows where a run's time went.

use std::fmt::Write;

use console::style;

use super::escaping::printable;
use super::wording::counted;
use crate::model::{Engine, MutantResult, Phase, ProjectResult, Results, Status};

const SHOWN_MUTANTS: usize = 5;
const PHASES: [(Phase, &str); 7] = [
    (Phase::Copy, "sandboxes"),
    (Phase::Build, "build"),
    (Phase::Baseline, "baseline"),
    (Phase::Runners, "starting runners"),
    (Phase::Abandoned, "inconclusive fast trials"),
    (Phase::Evidence, "evidence for survivors"),
    (Phase::PlainSetUp, "plain build and baseline"),
];
const VERDICTS: [(Status, &str); 5] = [
    (Status::Killed, "killed"),
    (Status::Timeout, "timeout"),
    (Status::Survived, "survived"),
    (Status::CompileError, "unviable"),
    (Status::RuntimeError, "undecided"),
];

/// Returns each project's time by phase and by verdict, with its slowest tests and mutants.
pub fn timings(results: &Results) -> String {
    let mut text = format!(
        "\n{} took {:.2} s, of which {:.2} s went into finding, copying and mutating the code.\n",
        style("The run").bold(),
        results.seconds,
        results.start_up_seconds
    );
    text.extend(results.projects.iter().map(of_project));
    text
}

fn of_project(project: &ProjectResult) -> String {
    let mut tried: Vec<&MutantResult> =
        project.mutants.iter().filter(|mutant| !mutant.verdict.reused && mutant.verdict.seconds > 0.0).collect();
    let rows = rows(project, &tried);
    let total = rows.iter().fold(0.0, |total, (_, seconds, _)| total + seconds);
    let name = style(printable(&format!("{} ({})", project.path, project.runner))).bold();
    let mut text = format!("\n{name}: {total:.2} s of workers' time\n");
    for (label, seconds, remark) in rows {
        let line = format!("  {label:26}{seconds:9.2} s {:3.0}%  {remark}", 100.0 * seconds / total);
        let _ = writeln!(text, "{}", line.trim_end());
    }
    if !tried.is_empty() {
        let _ = writeln!(text, "  Controls and repeats took {:.2} s of the trials' time.", project.timings.checks);
    }
    if let floor @ 0.01.. = project.timings.floor {
        let parts = "one build, one run of the tests, and the quickest tests that could decide each mutant";
        let _ = writeln!(text, "  The total is {:.1} times the floor of {floor:.2} s: {parts}.", total / floor);
    }
    if !project.timings.slowest_tests.is_empty() {
        text += "  slowest tests\n";
    }
    for test in &project.timings.slowest_tests {
        let _ = writeln!(text, "  {:9.3} s  {}", test.seconds, printable(&test.name));
    }
    if !tried.is_empty() {
        text += "  slowest mutants\n";
    }
    tried.sort_by(|one, other| other.verdict.seconds.total_cmp(&one.verdict.seconds));
    for mutant in tried.iter().take(SHOWN_MUTANTS) {
        let (verdict, place) = (&mutant.verdict, printable(&mutant.file_and_line()));
        let _ = writeln!(text, "  {:9.3} s  {}  {place}  {:?}", verdict.seconds, mutant.id, verdict.status);
    }
    text
}

/// Returns the rows of one project's table, each with a label, the seconds and a remark.
fn rows(project: &ProjectResult, tried: &[&MutantResult]) -> Vec<(String, f64, String)> {
    let phase =
        |(phase, label): (Phase, &str)| Some((label.into(), *project.timings.phases.get(&phase)?, String::new()));
    let mut rows: Vec<_> = PHASES.into_iter().filter_map(phase).collect();
    for (engine, kind) in [(Engine::Fast, "fast"), (Engine::Plain, "plain")] {
        for (status, word) in VERDICTS {
            let alike =
                tried.iter().filter(|mutant| (mutant.verdict.engine, mutant.verdict.status) == (engine, status));
            let (count, seconds) = (alike.clone().count(), alike.map(|mutant| mutant.verdict.seconds).sum::<f64>());
            let remark = format!("{}, {:.1} ms each", counted(count, "mutant"), 1000.0 * seconds / count as f64);
            rows.push((format!("{kind} trials, {word}"), seconds, remark));
        }
    }
    rows.retain(|(_, seconds, _)| *seconds > 0.0);
    rows
}
