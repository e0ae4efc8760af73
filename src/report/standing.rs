//! Sentences on how far a run goes, what it has changed, and which gates it misses.

use super::text::{counted, duration, percent};
use crate::model::{Change, Miss, Results};

pub(super) fn remarks(results: &Results) -> Vec<String> {
    let (extent, tally) = (&results.extent, results.tally());
    let mut remarks = [extent.notes.clone(), extent.gaps.clone()].concat();
    if let Some(shard) = &extent.shard {
        let (number, count) = (shard.number, shard.count);
        remarks.push(format!("This is shard {number} of {count}. `polymut merge` joins them and applies the gates."));
    }
    if let Some((score, [least, most])) = tally.score().zip(tally.interval()).filter(|_| extent.is_sample) {
        let (score, size) = (percent(score), counted(tally.detected() + tally.survivors(), "mutant"));
        remarks.push(format!("The score of {score} rests on {size}. Its 95% interval is {least:.1}% to {most:.1}%."));
    }
    remarks.extend(movement(results));
    if results.unknown_to_baseline() > 0 {
        let survivors = counted(results.unknown_to_baseline(), "survivor");
        remarks
            .push(format!("The baseline has no verdict on {survivors}, which may be new. Give a whole run's report."));
    }
    remarks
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
    let scores = before.score.zip(results.tally().score());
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
    let sentence = |miss: &Miss| match *miss {
        Miss::Score { project, score, least } => {
            let place = project.map(|project| format!(" in `{project}`")).unwrap_or_default();
            format!("{whose}{place} is {}, and must be at least {least}%.", percent(score))
        }
        Miss::NewSurvivors(count) => {
            format!(
                "{}. Add the tests, or mark what no test can notice with a `polymut: skip` comment.",
                counted(count, "new survivor")
            )
        }
    };
    results.missed_gates().iter().map(sentence).collect()
}
