//! The report for a terminal.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use console::style;

use super::{exclusions, finding, patterns, printable, standing, table};
use crate::model::{Change, Engine, MutantResult, Operator, Results, SKIPPED, Status};

const SHOWN_AS_FOUND: usize = 20;
const SHOWN_OF_A_FUNCTION: usize = 3;
const SHOWN_PLACES: usize = 8;
const SHOWN_REASONS: usize = 5;

/// Picks the survivors that are worth showing while a run goes on.
#[derive(Default)]
pub struct Shortlist {
    shown: Vec<MutantResult>,
    /// Whether there are so few mutants that every survivor can be shown.
    pub shows_all: bool,
}

impl Shortlist {
    /// One test often ends all survivors of a line, and code that no test reaches is summed up at the end.
    pub fn admit(&mut self, mutant: &MutantResult) -> bool {
        let neighbours = || {
            self.shown
                .iter()
                .filter(|shown| shown.source.path == mutant.source.path && shown.function == mutant.function)
        };
        let is_useful = || {
            mutant.verdict.status == Status::Survived
                && self.shown.len() < SHOWN_AS_FOUND
                && !neighbours().any(|shown| shown.operator == Operator::Body && shown.span.contains(mutant.span))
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

/// Every survivor, every file, then the summary.
pub fn full(results: &Results) -> String {
    let survivors: String = results.survivors().map(|mutant| finding(mutant) + "\n").collect();
    let places = patterns::where_to_look(results, SHOWN_PLACES);
    format!("{survivors}{}\n{places}{}", table::of_files(results), summary(results))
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
    // One who checks survivors again knows where to look.
    let places = if results.extent.rechecked.is_some() { 0 } else { SHOWN_PLACES };
    let text = new + &patterns::where_to_look(results, places) + &summary(results);
    if unshown == 0 {
        return text;
    }
    let more = counted(unshown, "more survivor");
    format!("{text}{more} not shown. See them all with `{rest}`, and one with `polymut show ID`.\n")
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
    text += &(table::of_projects(results)
        + "\n"
        + &lines(Vec::from_iter(headline(results).map(|it| it + ".")))
        + &lines(remarks(results))
        + &lines(standing::remarks(results)));
    text += &(of_exclusions(results) + &lines(recheck(results)));
    for (word, change) in [("new  ", Change::New), ("fixed", Change::Fixed)] {
        let mutants: Vec<&MutantResult> = results.with_change(change).collect();
        let line =
            |mutant: &&MutantResult| format!("  {word} {}  {}  {}", mutant.id, mutant.place(), mutant.operator.name());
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

/// Those that want a reviewer's eye.
pub fn of_exclusions(results: &Results) -> String {
    exclusions::sentences(results).iter().map(|list| printable(list) + "\n").collect()
}

/// What `--survivors` has found.
pub fn recheck(results: &Results) -> Vec<String> {
    let Some(asked) = &results.extent.rechecked else { return Vec::new() };
    let asked: HashSet<&String> = asked.iter().collect();
    let (left, gone): (Vec<&MutantResult>, Vec<&MutantResult>) =
        results.mutants().filter(|it| asked.contains(&it.id)).partition(|it| it.verdict.status.is_survivor());
    let line = |mutant: &MutantResult| {
        let verdict = &mutant.verdict;
        let fate = match (verdict.status, &verdict.killed_by) {
            (Status::Killed, Some(test)) => format!("killed by {}", test.name),
            (Status::Killed, None) => "killed".to_owned(),
            (Status::Timeout, _) => "timeout".to_owned(),
            _ => verdict.reason.clone().unwrap_or("not judged".to_owned()),
        };
        format!("  {}  {}  {fate}", mutant.id, mutant.place())
    };
    let hint = if gone.is_empty() && !left.is_empty() {
        " If you have added a test, see that your runner finds it."
    } else {
        ""
    };
    [format!("{}, now {}.{hint}", counted(asked.len(), "survivor"), left.len())]
        .into_iter()
        .chain(gone.into_iter().map(line))
        .collect()
}

pub(super) fn headline(results: &Results) -> Option<String> {
    let metrics = results.metrics();
    let covered = metrics.coverage().map(|coverage| format!("{} of lines covered, ", percent(coverage)));
    Some(format!("{}{} of faults noticed", covered.unwrap_or_default(), percent(metrics.counts.score()?)))
}

pub(super) fn remarks(results: &Results) -> Vec<String> {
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
    let ignored = ignored.map(|reason| if reason.starts_with(SKIPPED) { "skipped or excluded by you" } else { reason });
    remark(counts.of(Status::Ignored), &format!("ignored: {}.", by_reason(ignored)));
    remark(verdicts().filter(|verdict| verdict.reused).count(), "taken from an earlier run.");
    remark(counts.of(Status::Pending), "not judged.");
    remark(counts.of(Status::RuntimeError), "could not be decided.");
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

/// A last item says where the `whole` list is.
pub(super) fn shortened(mut items: Vec<String>, most: usize, whole: &str) -> Vec<String> {
    let rest = items.split_off(items.len().min(most)).len();
    items.extend((rest > 0).then(|| format!("and {rest} more, which {whole} lists")));
    items
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Rounded down, so that 100% means no survivor.
pub fn percent(score: f64) -> String {
    format!("{:.1}%", (score * 10.0).floor() / 10.0)
}

/// A difference between percentages.
pub(super) fn points(difference: f64) -> String {
    format!("{difference:+.1}").replace("-0.0", "+0.0")
}

pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        0..10 => format!("{seconds:.1} s"),
        whole @ 10..120 => format!("{whole} s"),
        whole @ 120..7200 => format!("{} min", (whole + 30) / 60),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}
