//! Annotations for GitHub Actions, which shows the first ten warnings of a step.

use super::finding::message;
use super::ranking::one_a_line;
use super::{exclusions, printable, standing};
use crate::model::{MutantResult, Results};

pub(super) fn render(results: &Results) -> String {
    let obstacles = results
        .projects
        .iter()
        .filter_map(|it| Some(format!("{} cannot be judged. {}", it.path, it.obstacle.as_ref()?)));
    let errors = standing::missed_gates(results).into_iter().chain(obstacles);
    let errors = errors.map(|error| format!("::error title=polymut::{}\n", text(&error)));
    let notices = exclusions::count(results).into_iter().chain(exclusions::sentences(results));
    let notices = notices.map(|notice| format!("::notice title=polymut::{}\n", text(&notice)));
    errors.chain(notices).chain(one_a_line(results).into_iter().map(warning)).collect()
}

fn warning(mutant: &MutantResult) -> String {
    let (file, place) = (property(&mutant.source.path), mutant.source.location(mutant.span));
    let title = property(&format!("Surviving mutant ({})", mutant.operator.name()));
    format!(
        "::warning file={file},line={},endLine={},title={title}::{}\n",
        place.start.line,
        place.end.line,
        text(&message(mutant))
    )
}

fn text(raw: &str) -> String {
    printable(&raw.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}

fn property(raw: &str) -> String {
    text(raw).replace(':', "%3A").replace(',', "%2C")
}
