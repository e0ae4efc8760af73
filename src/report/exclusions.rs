//! Sentences on what people have taken out of the score.

use super::text::{counted, shortened};
use crate::model::{MutantResult, Results};

const NAMED: usize = 30;

/// Each list comes with its heading.
pub(super) fn lists(results: &Results) -> Vec<(String, Vec<String>)> {
    let exclusions = &results.exclusions;
    let wrong = |mutant: &MutantResult| {
        let killer = mutant.verdict.killed_by.as_ref().map_or("a test", |test| &test.name);
        format!("{} {}: {killer} detects it", mutant.id, mutant.place())
    };
    let effect = if exclusions.accepted {
        "They are accepted"
    } else {
        "They are not in force, and help through no gate, until a reviewer has the job pass --accept-exclusions"
    };
    let lists = [
        (format!("This change adds exclusions. {effect}:"), exclusions.added.clone()),
        (
            "These decisions are wrong: the mutants are marked as equivalent, and count as detected. Triage them again:".to_owned(),
            results.mutants().filter(|mutant| mutant.is_wrongly_equivalent()).map(wrong).collect(),
        ),
        (
            "These decisions are stale, since their code has changed. Triage again, or `polymut triage --prune`:".to_owned(),
            exclusions.stale.clone(),
        ),
    ];
    let filled = lists.into_iter().filter(|(_, items)| !items.is_empty());
    filled.map(|(heading, items)| (heading, shortened(items, NAMED, "report.json"))).collect()
}

pub(super) fn count(results: &Results) -> Option<String> {
    let (all, triaged) = (results.excluded().count(), results.excluded().filter(|it| it.is_triaged_out()).count());
    let before = results.baseline.and_then(|baseline| baseline.exclusions);
    let growth = before.map(|before| format!(" The baseline had {before} ({:+}).", all as i64 - before as i64));
    (all > 0 || before.is_some_and(|before| before > 0)).then(|| {
        let (mutants, marked, growth) = (counted(all, "mutant"), all - triaged, growth.unwrap_or_default());
        format!("Exclusions: {mutants}, {triaged} by triage and {marked} by markers or globs.{growth}")
    })
}

/// For a format that takes only lines.
pub(super) fn sentences(results: &Results) -> Vec<String> {
    let list = |(heading, items): (String, Vec<String>)| format!("{heading}\n  {}", items.join("\n  "));
    lists(results).into_iter().map(list).collect()
}
