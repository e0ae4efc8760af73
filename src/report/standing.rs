//! Sentences on how far a run goes, what it has changed, and which gates it misses.

use super::patterns::place;
use super::text::{counted, duration, percent};
use crate::model::{Change, MissedGate, ProjectResult, Results};

const NAMED_FUNCTIONS: usize = 20;

pub(super) fn remarks(results: &Results) -> Vec<String> {
    let (extent, counts) = (&results.extent, results.counts());
    let mut remarks = [extent.notes.clone(), extent.gaps.clone()].concat();
    if let Some(shard) = &extent.shard {
        let (number, count) = (shard.number, shard.count);
        remarks.push(format!("This is shard {number} of {count}. `polymut merge` joins them and applies the gates."));
    }
    if let Some((score, [least, most])) = counts.score().zip(counts.interval()).filter(|_| extent.is_sample) {
        let (score, size) = (percent(score), counted(counts.detected() + counts.survivors(), "mutant"));
        remarks.push(format!("The score of {score} rests on {size}. Its 95% interval is {least:.1}% to {most:.1}%."));
    }
    remarks.extend(coverage(results));
    remarks.extend(super::exclusions::count(results));
    remarks.extend(movement(results));
    if results.unknown_to_crap_gate() > 0 {
        let functions = counted(results.unknown_to_crap_gate(), "function");
        remarks.push(format!("The limit of CRAP needs the coverage of {functions}. Give it with --coverage FILE."));
    }
    if results.unknown_to_baseline() > 0 {
        let survivors = counted(results.unknown_to_baseline(), "survivor");
        remarks
            .push(format!("The baseline has no verdict on {survivors}, which may be new. Give a whole run's report."));
    }
    remarks
}

/// Where a project's coverage is not the baseline's.
fn coverage(results: &Results) -> Vec<String> {
    let has_verdicts = |project: &&ProjectResult| project.obstacle.is_none() && project.counts().score().is_some();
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

fn movement(results: &Results) -> Option<String> {
    let [new, unchanged, fixed] =
        [Change::New, Change::Unchanged, Change::Fixed].map(|it| results.with_change(it).count());
    let new = counted(new, "new survivor");
    let Some(before) = results.baseline else {
        let older =
            if unchanged > 0 { format!(", and {unchanged} that the merge base has too") } else { String::new() };
        return Some(format!("Since {}: {new}{older}.", results.extent.since.as_ref()?));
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

pub(super) fn missed_gates(results: &Results) -> Vec<String> {
    let whose = if results.extent.since.is_some() { "this change's score" } else { "the score" };
    let sentence = |miss: &MissedGate| match *miss {
        MissedGate::Score { project, score, least } => {
            let place = project.map(|project| format!(" in `{project}`")).unwrap_or_default();
            format!("{whose}{place} is {}, and must be at least {least}%.", percent(score))
        }
        MissedGate::NewSurvivors(count) => {
            format!(
                "{}. Add the tests, or have a reviewer accept a `polymut triage` of what no test can notice.",
                counted(count, "new survivor")
            )
        }
        MissedGate::Crap(limit) => {
            let risky = results.too_risky();
            let named =
                risky.iter().take(NAMED_FUNCTIONS).map(|(part, crap)| format!("\n  {crap:.1}  {}", place(part)));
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
