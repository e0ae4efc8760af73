//! The report for a terminal.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use console::style;

use super::standing;
use super::table::table;
use super::{finding, printable};
use crate::model::{Change, Engine, Judged, Operator, Results, Status};

const SHOWN_AS_FOUND: usize = 20;
const SHOWN_OF_A_FUNCTION: usize = 3;
const SHOWN_PLACES: usize = 8;
const SHOWN_REASONS: usize = 5;

/// Picks the survivors that are worth showing while a run goes on.
#[derive(Default)]
pub struct Shortlist {
    shown: Vec<Judged>,
    /// Whether there are so few mutants that every survivor can be shown.
    pub shows_all: bool,
}

impl Shortlist {
    /// One test often ends all survivors of a line, and code that no test reaches is summed up at the end.
    pub fn admit(&mut self, mutant: &Judged) -> bool {
        let neighbours = || {
            self.shown
                .iter()
                .filter(|shown| shown.source.path == mutant.source.path && shown.function == mutant.function)
        };
        let is_useful = || {
            mutant.verdict.status == Status::Survived
                && self.shown.len() < SHOWN_AS_FOUND
                && neighbours().count() < SHOWN_OF_A_FUNCTION
                && neighbours()
                    .all(|shown| shown.line() != mutant.line() || shown.verdict.diagnosis != mutant.verdict.diagnosis)
        };
        let is_admitted = mutant.verdict.status.is_survivor() && (self.shows_all || is_useful());
        if is_admitted {
            self.shown.push(mutant.clone());
        }
        is_admitted
    }
}

/// Every survivor, then the summary.
pub fn full(results: &Results) -> String {
    results.survivors().map(|mutant| finding(mutant) + "\n").collect::<String>() + &summary(results)
}

/// What follows the survivors that were shown as they were found. `rest` is the command that shows them all.
pub fn ending(results: &Results, shortlist: &Shortlist, rest: &str) -> String {
    let mut shown: HashSet<&str> = shortlist.shown.iter().map(|mutant| mutant.id.as_str()).collect();
    let new = results.with_change(Change::New).filter(|mutant| shown.insert(&mutant.id)).take(SHOWN_AS_FOUND);
    let new: String = new.map(|mutant| finding(mutant) + "\n").collect();
    let unshown = results
        .mutants()
        .filter(|mutant| mutant.verdict.status.is_survivor() && !shown.contains(mutant.id.as_str()))
        .count();
    if unshown == 0 {
        return new + &summary(results);
    }
    let more = counted(unshown, "more survivor");
    format!(
        "{new}{}\n{}{more} not shown. See them all with `{rest}`, and one with `polymut show ID`.\n",
        weakest_places(results),
        summary(results)
    )
}

/// The functions with most survivors, each as one finding.
fn weakest_places(results: &Results) -> String {
    let mut places: BTreeMap<(&str, Option<&str>), Vec<&Judged>> = BTreeMap::new();
    for mutant in
        results.mutants().filter(|mutant| mutant.verdict.status.is_survivor() || mutant.verdict.status.is_detected())
    {
        places.entry((&mutant.source.path, mutant.function.as_deref())).or_default().push(mutant);
    }
    let survivors = |mutants: &[&Judged]| mutants.iter().filter(|mutant| mutant.verdict.status.is_survivor()).count();
    let mut places: Vec<_> = places.into_iter().filter(|(_, mutants)| survivors(mutants) > 0).collect();
    places.sort_by_key(|(_, mutants)| Reverse(survivors(mutants)));

    let mut text = format!("{}\n", style("Where to look first").bold());
    for ((file, function), mutants) in places.iter().take(SHOWN_PLACES) {
        let bodies: Vec<_> = mutants.iter().filter(|mutant| mutant.operator == Operator::Body).collect();
        let finding = if mutants.iter().all(|mutant| mutant.verdict.status == Status::NoCoverage) {
            format!("no test runs it ({})", counted(mutants.len(), "mutant"))
        } else if function.is_some()
            && !bodies.is_empty()
            && bodies.iter().all(|body| body.verdict.status == Status::Survived)
        {
            format!("tests run it, but pass with its body gone ({})", counted(survivors(mutants), "survivor"))
        } else {
            format!("{} of {} survive", survivors(mutants), counted(mutants.len(), "mutant"))
        };
        let line = mutants.iter().find(|mutant| mutant.verdict.status.is_survivor()).map_or(1, |mutant| mutant.line());
        let function = function.map(|name| format!("  in {name}")).unwrap_or_default();
        let _ = writeln!(text, "  {}: {finding}", printable(&format!("{file}:{line}{function}")));
    }
    text
}

pub fn summary(results: &Results) -> String {
    let mut text = String::new();
    for mutant in results.mutants().filter(|mutant| mutant.verdict.status == Status::RuntimeError).take(SHOWN_REASONS) {
        text += &(finding(mutant) + "\n");
    }
    for disagreement in &results.disagreements {
        let _ = writeln!(
            text,
            "{} the fast engine said {:?} and the plain one {:?}, which stands:",
            style("disagreement:").red().bold(),
            disagreement.fast,
            disagreement.plain
        );
        text.extend(
            results.mutants().filter(|mutant| mutant.id == disagreement.id).map(|mutant| finding(mutant) + "\n"),
        );
    }
    let lines = |lines: Vec<String>| lines.into_iter().map(|line| printable(&line) + "\n").collect::<String>();
    text += &(table(results) + "\n" + &lines(remarks(results)) + &lines(standing::remarks(results)));
    for (word, change) in [("new  ", Change::New), ("fixed", Change::Fixed)] {
        let mutants: Vec<&Judged> = results.with_change(change).collect();
        let line = |mutant: &&Judged| format!("  {word} {}  {}  {}", mutant.id, mutant.place(), mutant.operator.name());
        text += &lines(mutants.iter().take(SHOWN_AS_FOUND).map(line).collect());
        text.extend(
            (mutants.len() > SHOWN_AS_FOUND).then(|| format!("  and {} more\n", mutants.len() - SHOWN_AS_FOUND)),
        );
    }
    text.extend(
        standing::missed_gates(results)
            .iter()
            .map(|miss| format!("{} {}\n", style("failed:").red().bold(), printable(miss))),
    );
    text
}

pub(super) fn remarks(results: &Results) -> Vec<String> {
    let verdicts = || results.mutants().map(|mutant| &mutant.verdict);
    let tally = results.tally();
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
    let ignored =
        verdicts().filter(|verdict| verdict.status == Status::Ignored).filter_map(|verdict| verdict.reason.as_deref());
    let ignored =
        ignored.map(|reason| if reason.starts_with("skipped:") { "skipped or excluded by you" } else { reason });
    remark(tally.of(Status::Ignored), &format!("ignored: {}.", by_reason(ignored)));
    remark(verdicts().filter(|verdict| verdict.reused).count(), "taken from an earlier run.");
    remark(tally.of(Status::Pending), "not judged.");
    remark(tally.of(Status::RuntimeError), "could not be decided.");
    remark(
        results.verified,
        &format!("judged again with the plain engine: {}.", counted(results.disagreements.len(), "disagreement")),
    );
    for project in results.projects.iter().filter(|project| !project.flaky_tests.is_empty()) {
        remarks.push(format!("Flaky in {}, and so killing nothing: {}.", project.path, project.flaky_tests.join(", ")));
    }
    remarks
}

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

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Rounded down, so that 100% means no survivor.
pub fn percent(score: f64) -> String {
    format!("{:.1}%", (score * 10.0).floor() / 10.0)
}

pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        0..10 => format!("{seconds:.1} s"),
        whole @ 10..120 => format!("{whole} s"),
        whole @ 120..7200 => format!("{} min", (whole + 30) / 60),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}
