//! JUnit XML: a suite for each project, and a test case for each mutant, which fails if the mutant survives.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite, XmlString};

use super::escaping::printable;
use super::finding::message;
use super::{rules, unjudged};
use crate::model::{MutantResult, ProjectError, ProjectResult, Results, Status};

/// Writes the results as one XML document.
pub(super) fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    let mut report = Report::new("polymut");
    report.set_time(duration(results.seconds)).add_test_suites(results.projects.iter().map(suite));
    report.add_test_suites(gate_suite(results));
    // The serializer's own error would hide the kind of an I/O error, such as a closed pipe, from the caller.
    Ok(out.write_all(report.to_string()?.as_bytes())?)
}

fn suite(project: &ProjectResult) -> TestSuite {
    let name = xml_text(&format!("{} ({})", project.path, project.language));
    let mut suite = TestSuite::new(name.clone());
    suite
        .set_time(duration(project.seconds))
        .add_test_cases(project.error.as_ref().map(|error| baseline_case(name, error)))
        .add_test_cases(project.mutants.iter().map(mutant_case));
    suite
}

/// Returns a suite with one error that says what keeps the gates from passing, if anything does.
fn gate_suite(results: &Results) -> Option<TestSuite> {
    let obstacles = Some(unjudged::gate_obstacles(results)).filter(|all| !all.is_empty())?;
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_message("The result is incomplete").set_description(xml_text(&obstacles.join("\n")));
    let mut case = TestCase::new("all code in scope is judged", status);
    case.set_classname("gates");
    let mut suite = TestSuite::new("gates");
    suite.add_test_case(case);
    Some(suite)
}

/// Returns the test case that stands for a project which cannot be judged.
fn baseline_case(suite_name: XmlString, error: &ProjectError) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_message("It cannot be judged").set_description(xml_text(&error.to_string()));
    let mut case = TestCase::new("baseline", status);
    case.set_classname(suite_name);
    case
}

fn mutant_case(mutant: &MutantResult) -> TestCase {
    // The name holds no line, since CI servers follow a case from run to run by its name.
    let function = mutant.function.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
    let name = xml_text(&format!("{} {}{function}", mutant.id, mutant.operator.name()));
    let file = xml_text(&mutant.source.path);
    let mut case = TestCase::new(name, status(mutant));
    case.set_classname(file.clone()).set_time(duration(mutant.verdict.seconds));
    case.extra.extend([("file".into(), file), ("line".into(), mutant.line().to_string().into())]);
    case
}

fn status(mutant: &MutantResult) -> TestCaseStatus {
    let mut status = match mutant.verdict.status {
        Status::Killed | Status::Timeout => return TestCaseStatus::success(),
        Status::Survived | Status::NoCoverage => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::RuntimeError => TestCaseStatus::non_success(NonSuccessKind::Error),
        Status::CompileError | Status::Ignored | Status::Pending => TestCaseStatus::skipped(),
    };
    if mutant.verdict.status.is_survivor() {
        status.set_message(rules::of(mutant).name).set_description(xml_text(&message(mutant)));
    } else {
        status.set_message(xml_text(mutant.verdict.reason.as_deref().unwrap_or("not judged")));
    }
    status
}

/// Converts seconds from a stored report, which may hold any number.
fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

/// Replaces the characters that XML cannot hold: most control characters, U+FFFE and U+FFFF.
/// A tab becomes a space, since [`XmlString`] would drop it and join the words around it.
fn xml_text(raw: &str) -> XmlString {
    printable(raw).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}").replace('\t', " ").into()
}
