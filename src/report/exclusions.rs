//! Describes the exclusions that take mutants out of the score.

use super::wording::{counted, shortened};
use crate::model::{MutantResult, Results};

const MAX_LISTED: usize = 30;

/// Returns the lists of added exclusions, altered commands, and wrong and stale decisions that are not empty, each with its heading.
pub(super) fn lists(results: &Results) -> Vec<(String, Vec<String>)> {
    let exclusions = &results.exclusions;
    let wrong = |mutant: &MutantResult| {
        let killer = mutant.verdict.killed_by.as_ref().map_or("a test", |test| &test.name);
        format!("{} {}: {killer} detects it", mutant.id, mutant.file_and_line())
    };
    let effect = if exclusions.accepted {
        "They are accepted"
    } else {
        "They are not in force until a reviewer reruns the job with --accept-exclusions"
    };
    let lists = [
        (format!("This change adds exclusions. {effect}:"), exclusions.added.clone()),
        (
            format!("This change alters how its own tests are judged. {}:", if exclusions.accepted { "That is accepted" } else { "That needs a review" }),
            exclusions.commands.iter().map(|command| command.description.clone()).collect(),
        ),
        (
            "These decisions are wrong: the mutants are marked as equivalent, but tests detect them. Triage them again:".to_owned(),
            results.mutants().filter(|mutant| mutant.is_wrongly_equivalent()).map(wrong).collect(),
        ),
        (
            "These decisions are stale, since their code has changed. Triage them again, or run `polymut triage --prune`:".to_owned(),
            exclusions.stale.clone(),
        ),
    ];
    let filled = lists.into_iter().filter(|(_, items)| !items.is_empty());
    filled.map(|(heading, items)| (heading, shortened(items, MAX_LISTED, "report.json"))).collect()
}

/// Returns a sentence that counts the excluded mutants, if this run or the baseline has any.
pub(super) fn count(results: &Results) -> Option<String> {
    let (all, triaged) = (results.excluded().count(), results.excluded().filter(|it| it.is_triaged_out()).count());
    let before = results.baseline.and_then(|baseline| baseline.exclusions);
    let growth = before.map(|before| format!(" The baseline had {before} ({:+}).", all as i64 - before as i64));
    (all > 0 || before.is_some_and(|before| before > 0)).then(|| {
        let (mutants, marked, growth) = (counted(all, "mutant"), all - triaged, growth.unwrap_or_default());
        format!("Exclusions: {mutants}, {triaged} by triage and {marked} by markers or globs.{growth}")
    })
}

/// Returns each of [`lists`] as one text, for a format that has no lists.
pub(super) fn sentences(results: &Results) -> Vec<String> {
    let list = |(heading, items): (String, Vec<String>)| format!("{heading}\n  {}", items.join("\n  "));
    lists(results).into_iter().map(list).collect()
}
