//! JUnit's XML: a suite for each project, and a case for each mutant, which fails if it survives.

use super::finding::message;
use super::{printable, rules};
use crate::model::{MutantResult, ProjectResult, Results, Status};

pub(super) fn render(results: &Results) -> String {
    let suites: String = results.projects.iter().map(suite).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"polymut\" time=\"{:.3}\">\n{suites}</testsuites>\n",
        results.seconds
    )
}

fn suite(project: &ProjectResult) -> String {
    let (counts, name) = (project.counts(), text(&format!("{} ({})", project.path, project.language)));
    let obstacle = project.obstacle.as_ref().map(|obstacle| {
        let error = format!("<error message=\"It cannot be judged\">{}</error>", text(&obstacle.to_string()));
        format!("    <testcase classname=\"{name}\" name=\"baseline\">{error}</testcase>\n")
    });
    let (extra, failures) = (usize::from(obstacle.is_some()), counts.survivors());
    let (tests, errors) = (counts.total() + extra, counts.of(Status::RuntimeError) + extra);
    let skipped = tests - counts.detected() - failures - errors;
    let cases: String = obstacle.into_iter().chain(project.mutants.iter().map(case)).collect();
    let counts = format!("tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\"");
    format!("  <testsuite name=\"{name}\" {counts} time=\"{:.3}\">\n{cases}  </testsuite>\n", project.seconds)
}

fn case(mutant: &MutantResult) -> String {
    let verdict = &mutant.verdict;
    let reason = || text(verdict.reason.as_deref().unwrap_or("not judged"));
    let outcome = match verdict.status {
        Status::Killed | Status::Timeout => String::new(),
        Status::Survived | Status::NoCoverage => {
            format!("<failure message=\"{}\">{}</failure>", rules::of(mutant).name, text(&message(mutant)))
        }
        Status::RuntimeError => format!("<error message=\"{}\"/>", reason()),
        Status::CompileError | Status::Ignored | Status::Pending => format!("<skipped message=\"{}\"/>", reason()),
    };
    // The name holds no line, since CI servers follow a case from run to run by it.
    let function = mutant.function.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
    let (file, name) =
        (text(&mutant.source.path), text(&format!("{} {}{function}", mutant.id, mutant.operator.name())));
    let place = format!("file=\"{file}\" line=\"{}\"", mutant.line());
    format!(
        "    <testcase classname=\"{file}\" name=\"{name}\" {place} time=\"{:.3}\">{outcome}</testcase>\n",
        verdict.seconds
    )
}

/// XML has no way to write most control characters, nor the last two of Unicode's first plane.
fn text(raw: &str) -> String {
    quick_xml::escape::escape(printable(raw).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")).into_owned()
}
