//! Annotations for GitHub Actions, which shows the first ten warnings of a step.

use super::escaping::printable;
use super::finding::group_message;
use super::groups::{SurvivorGroup, findings};
use super::{exclusions, summary, unjudged};
use crate::model::Results;

/// Returns workflow commands: errors for gates and projects, notices for unjudged code and exclusions, and warnings for survivors.
pub(super) fn render(results: &Results) -> String {
    let project_errors =
        results.projects.iter().filter_map(|it| Some(format!("{} cannot be judged. {}", it.path, it.error.as_ref()?)));
    let errors =
        summary::missed_gates(results).into_iter().chain(unjudged::gate_obstacles(results)).chain(project_errors);
    let errors = errors.map(|error| format!("::error title=polymut::{}\n", escape_message(&error)));
    let counts = [unjudged::count(&results.unjudged), exclusions::count(results)];
    let notices = counts.into_iter().flatten().chain(exclusions::sentences(results));
    let notices = notices.map(|notice| format!("::notice title=polymut::{}\n", escape_message(&notice)));
    errors.chain(notices).chain(findings(results).iter().map(warning)).collect()
}

fn warning(group: &SurvivorGroup) -> String {
    let mutant = group.survivors[0];
    let (file, location) = (escape_property(&mutant.source.path), mutant.source.location(mutant.span));
    let title = escape_property(&format!("Surviving mutant ({})", mutant.operator.name()));
    format!(
        "::warning file={file},line={},endLine={},title={title}::{}\n",
        location.start.line,
        location.end.line,
        escape_message(&group_message(group))
    )
}

fn escape_message(raw: &str) -> String {
    printable(&raw.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}

fn escape_property(raw: &str) -> String {
    escape_message(raw).replace(':', "%3A").replace(',', "%2C")
}
