//! The sentences that sum a run up: its score, its scope, its changes from the baseline, and the gates that it missed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::patterns::function_position;
use super::wording::{counted, duration, percent};
use crate::model::{Change, Engine, MissedGate, ProjectResult, Results, SKIPPED_PREFIX, Status};

const NAMED_FUNCTIONS: usize = 20;
const SHOWN_REASONS: usize = 5;

/// Returns the coverage and the score in one phrase, or `None` if there is no score.
pub(super) fn headline(results: &Results) -> Option<String> {
    let metrics = results.metrics();
    let covered = metrics.coverage().map(|coverage| format!("{} of lines covered, ", percent(coverage)));
    let (score, failed) = (percent(metrics.counts.score()?), failed_projects(results).unwrap_or_default());
    Some(format!("{}{score} of faults noticed{failed}", covered.unwrap_or_default()))
}

/// Returns the words that follow the score if it leaves out projects that could not be judged.
pub(super) fn failed_projects(results: &Results) -> Option<String> {
    let failed = results.failed_projects();
    (failed > 0).then(|| format!(", without {} that could not be judged", counted(failed, "project")))
}

/// Returns the remarks on how mutants were judged: fallbacks, ignored mutants, reused verdicts and flaky tests.
pub(super) fn verdict_remarks(results: &Results) -> Vec<String> {
    let verdicts = || results.mutants().map(|mutant| &mutant.verdict);
    let counts = results.counts();
    let mut remarks = Vec::new();
    let mut remark = |count: usize, text: &str| {
        if count > 0 {
            remarks.push(format!("{} {text}", counted(count, "mutant")));
        }
    };
    let fallbacks = || {
        verdicts().filter(|verdict| verdict.engine == Engine::Plain).filter_map(|verdict| verdict.fallback.as_deref())
    };
    remark(fallbacks().count(), &format!("needed the plain engine: {}.", by_reason(fallbacks())));
    let ignored = results.mutants().filter(|it| it.verdict.status == Status::Ignored).filter_map(|it| {
        it.decision.as_ref().filter(|_| it.is_triaged_out()).map(|it| it.class.name()).or(it.verdict.reason.as_deref())
    });
    let ignored =
        ignored.map(|reason| if reason.starts_with(SKIPPED_PREFIX) { "skipped or excluded by you" } else { reason });
    remark(counts.of(Status::Ignored), &format!("ignored: {}.", by_reason(ignored)));
    let reruns = || verdicts().filter_map(|verdict| verdict.rerun_reason.as_deref());
    match (verdicts().filter(|verdict| verdict.reused).count(), reruns().count()) {
        (reused, 0) => remark(reused, "taken from an earlier run."),
        (0, anew) => remark(anew, &format!("judged anew: {}.", by_reason(reruns()))),
        (reused, anew) => {
            remark(reused, &format!("taken from an earlier run. {anew} judged anew: {}.", by_reason(reruns())))
        }
    }
    remark(counts.of(Status::Pending), "not judged.");
    remark(
        counts.of(Status::RuntimeError),
        "could not be decided. Fix the cause that `polymut show ID` gives, and run again.",
    );
    remark(
        results.verified,
        &format!("judged again with the plain engine: {}.", counted(results.disagreements.len(), "disagreement")),
    );
    for project in results.projects.iter().filter(|project| !project.flaky_tests.is_empty()) {
        remarks.push(format!(
            "Flaky tests in {}, whose failures do not count as kills: {}.",
            project.path,
            project.flaky_tests.join(", ")
        ));
    }
    remarks
}

/// Lists the most frequent reasons, each with its count.
fn by_reason<'a>(reasons: impl Iterator<Item = &'a str>) -> String {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    reasons.for_each(|reason| *counts.entry(reason).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let others = (counts.len() > SHOWN_REASONS).then(|| "and others".to_owned());
    counts
        .iter()
        .take(SHOWN_REASONS)
        .map(|(reason, count)| format!("{reason} ({count})"))
        .chain(others)
        .collect::<Vec<_>>()
        .join("; ")
}

/// Returns the remarks on the run as a whole: its scope, coverage, exclusions and changes from the baseline.
pub(super) fn run_remarks(results: &Results) -> Vec<String> {
    let (run_scope, counts) = (&results.run_scope, results.counts());
    let mut remarks = [run_scope.notes.clone(), run_scope.gaps.clone()].concat();
    if let Some(shard) = &run_scope.shard {
        let (number, count) = (shard.number, shard.count);
        remarks.push(format!("This is shard {number} of {count}. `polymut merge` joins them and applies the gates."));
    }
    if let Some((score, [low, high])) = counts.score().zip(counts.interval()).filter(|_| run_scope.is_sample) {
        let (score, size) = (percent(score), counted(counts.detected() + counts.survivors(), "mutant"));
        remarks.push(format!(
            "The score of {score} is estimated from {size}. Its 95% interval is {low:.1}% to {high:.1}%."
        ));
    }
    remarks.extend(coverage_remarks(results));
    remarks.extend(super::exclusions::count(results));
    remarks.extend(change_from_baseline(results));
    if results.functions_with_unknown_crap() > 0 {
        let functions = counted(results.functions_with_unknown_crap(), "function");
        remarks.push(format!("The CRAP limit needs the coverage of {functions}. Import it with --coverage FILE."));
    }
    if results.has_unviable_project_under_gate() {
        remarks.push(
            "A project in which no mutant compiles has no score for --break. Fix its `build`, or exclude it."
                .to_owned(),
        );
    }
    if results.survivors_unknown_to_baseline() > 0 {
        let survivors = counted(results.survivors_unknown_to_baseline(), "survivor");
        remarks.push(format!(
            "The --baseline report has no verdict on {survivors}, which may be new. Give --baseline the report of a full run."
        ));
    }
    remarks
}

/// Returns a remark for each project whose coverage is imported or incomplete.
fn coverage_remarks(results: &Results) -> Vec<String> {
    let has_verdicts = |project: &&ProjectResult| project.error.is_none() && project.counts().score().is_some();
    let remark = |project: &ProjectResult| {
        let unknown =
            project.file_metrics().filter(|it| it.file.lines.is_none() && it.metrics.counts.score().is_some());
        let (path, from) = (&project.path, project.coverage_from.join(", "));
        match (unknown.count(), from.is_empty()) {
            (0, true) => None,
            (0, false) => Some(format!("The coverage of `{path}` is from {from}.")),
            (files, false) => {
                Some(format!("The coverage of `{path}` is from {from}, which leaves out {}.", counted(files, "file")))
            }
            (files, true) => Some(format!(
                "In `{path}`, the coverage of {} is not known. --coverage FILE imports it.",
                counted(files, "file")
            )),
        }
    };
    results.projects.iter().filter(has_verdicts).filter_map(remark).collect()
}

/// Returns a sentence that compares the run with the baseline or the merge base, if there is one.
fn change_from_baseline(results: &Results) -> Option<String> {
    let [new, unchanged, fixed] =
        [Change::New, Change::Unchanged, Change::Fixed].map(|it| results.with_change(it).count());
    let new = counted(new, "new survivor");
    let Some(before) = results.baseline else {
        let older =
            if unchanged > 0 { format!(", and {unchanged} that the merge base has too") } else { String::new() };
        return Some(format!("Since {}: {new}{older}.", results.run_scope.since.as_ref()?));
    };
    let gone = if before.gone > 0 { format!(", {} gone with their code", before.gone) } else { String::new() };
    let scores = before.score.zip(results.counts().score());
    let scores = scores.map(|(old, new)| format!(" The score went from {} to {}.", percent(old), percent(new)));
    let [old_time, new_time] = [before.seconds, results.seconds].map(duration);
    Some(format!(
        "Against the baseline: {new}, {fixed} fixed{gone} and {unchanged} unchanged.{} \
         The run time went from {old_time} to {new_time}.",
        scores.unwrap_or_default()
    ))
}

/// Returns a message for each gate that the run has failed.
pub(super) fn missed_gates(results: &Results) -> Vec<String> {
    let whose = if results.run_scope.since.is_some() { "this change's score" } else { "the score" };
    let sentence = |miss: &MissedGate| match *miss {
        MissedGate::Score { project, score, minimum } => {
            let in_project = project.map(|project| format!(" in `{project}`")).unwrap_or_default();
            format!("{whose}{in_project} is {}, and must be at least {minimum}%.", percent(score))
        }
        MissedGate::NewSurvivors(count) => {
            format!(
                "{}. Add tests. If none can notice a mutant, record that with `polymut triage` for a reviewer to accept.",
                counted(count, "new survivor")
            )
        }
        MissedGate::Crap(limit) => {
            let risky = results.functions_above_crap_limit();
            let named = risky
                .iter()
                .take(NAMED_FUNCTIONS)
                .map(|(scored, crap)| format!("\n  {crap:.1}  {}", function_position(scored)));
            let rest = if risky.len() > NAMED_FUNCTIONS { "\n  …" } else { "" };
            let functions = counted(risky.len(), "function");
            format!(
                "CRAP is above {limit} in {functions}. Test more of each, or split it.{}{rest}",
                named.collect::<String>()
            )
        }
    };
    results.missed_gates().iter().map(sentence).collect()
}
