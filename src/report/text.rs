//! The text report, for a terminal.

use std::collections::HashSet;
use std::fmt::Write;

use console::style;

use super::escaping::printable;
use super::finding::{finding, group_finding};
use super::groups::findings;
use super::minor::MinorRules;
use super::{exclusions, patterns, summary, table, unjudged};
use crate::model::{Change, MutantResult, Operator, Results, Status};

pub use super::wording::{counted, duration};

const SHOWN_AS_FOUND: usize = 20;
const SHOWN_OF_A_FUNCTION: usize = 3;
const SHOWN_PLACES: usize = 8;
const SHOWN_UNDECIDED: usize = 5;

/// Picks the survivors that are worth printing while a run goes on.
#[derive(Default)]
pub struct SurvivorShortlist {
    shown: Vec<MutantResult>,
    /// Whether there are so few mutants that every survivor can be shown.
    pub shows_all: bool,
}

impl SurvivorShortlist {
    /// Returns whether to print this mutant now, and remembers it if so. It leaves out survivors that the same test
    /// would kill as one already shown, those that look minor, and code that no test reaches, which is summed up at the end.
    pub fn admit(&mut self, mutant: &MutantResult) -> bool {
        let neighbours = || {
            self.shown
                .iter()
                .filter(|shown| shown.source.path == mutant.source.path && shown.function == mutant.function)
        };
        let is_useful = || {
            mutant.verdict.status == Status::Survived
                && self.shown.len() < SHOWN_AS_FOUND
                && !MinorRules::default().is_minor(mutant)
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

/// Returns the whole text report: every finding, every file, the code that was not judged, and then the summary.
pub fn full(results: &Results) -> String {
    let survivors: String = findings(results).iter().map(|group| group_finding(group) + "\n").collect();
    let places = patterns::where_to_look(results, SHOWN_PLACES);
    let mut left_out: String =
        results.unjudged.iter().map(|it| format!("  {}\n", printable(&unjudged::line(it)))).collect();
    if !left_out.is_empty() {
        left_out = format!("{}\n{left_out}\n", style("Not judged").bold());
    }
    format!("{survivors}{}\n{left_out}{places}{}", table::of_files(results), summary(results))
}

/// Returns the text that ends a run, after the survivors that were printed as they were found. `report_command` is the
/// command that shows them all.
pub fn final_summary(results: &Results, shortlist: &SurvivorShortlist, report_command: &str) -> String {
    let mut shown: HashSet<&str> = shortlist.shown.iter().map(|mutant| mutant.id.as_str()).collect();
    let new = results.with_change(Change::New).filter(|mutant| shown.insert(&mutant.id)).take(SHOWN_AS_FOUND);
    let new: String = new.map(|mutant| finding(mutant) + "\n").collect();
    let unshown = results
        .mutants()
        .filter(|mutant| mutant.verdict.status.is_survivor() && !shown.contains(mutant.id.as_str()))
        .count();
    // A user who checks survivors again already knows where to look.
    let places = if results.run_scope.rechecked.is_some() { 0 } else { SHOWN_PLACES };
    let text = new + &patterns::where_to_look(results, places) + &summary(results);
    if unshown == 0 {
        return text;
    }
    let more = counted(unshown, "more survivor");
    format!("{text}{more} not shown. See them all with `{report_command}`, and one with `polymut show ID`.\n")
}

/// Returns the table of projects, with the remarks on the run and the gates that it missed.
pub fn summary(results: &Results) -> String {
    let mut text = String::new();
    for mutant in results.mutants().filter(|mutant| mutant.verdict.status == Status::RuntimeError).take(SHOWN_UNDECIDED)
    {
        text += &(finding(mutant) + "\n");
    }
    for disagreement in &results.disagreements {
        let _ = writeln!(
            text,
            "{} the fast engine said {:?} and the plain engine {:?}. The plain engine's verdict is used. Run with `--engine plain` for the others too:",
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
        + &lines(Vec::from_iter(summary::headline(results).map(|it| it + ".")))
        + &lines(Vec::from_iter(unjudged::count(&results.unjudged)))
        + &lines(summary::verdict_remarks(results))
        + &lines(summary::run_remarks(results)));
    text += &(exclusion_lists(results) + &lines(recheck(results)));
    for (word, change) in [("new  ", Change::New), ("fixed", Change::Fixed)] {
        let mutants: Vec<&MutantResult> = results.with_change(change).collect();
        let line = |mutant: &&MutantResult| {
            format!("  {word} {}  {}  {}", mutant.id, mutant.file_and_line(), mutant.operator.name())
        };
        text += &lines(mutants.iter().take(SHOWN_AS_FOUND).map(line).collect());
        text.extend(
            (mutants.len() > SHOWN_AS_FOUND).then(|| format!("  and {} more\n", mutants.len() - SHOWN_AS_FOUND)),
        );
    }
    text.extend(
        summary::missed_gates(results)
            .iter()
            .map(|miss| format!("{} {}\n", style("failed:").red().bold(), printable(miss))),
    );
    text + &gate_obstacles(results)
}

/// Returns the text that ends a run with no mutant.
pub fn summary_without_mutants(results: &Results) -> String {
    let count = unjudged::count(&results.unjudged).map(|count| printable(&count) + "\n");
    count.unwrap_or_default() + &exclusion_lists(results) + &gate_obstacles(results)
}

fn gate_obstacles(results: &Results) -> String {
    let line = |obstacle: &String| format!("{} {}\n", style("incomplete:").red().bold(), printable(obstacle));
    unjudged::gate_obstacles(results).iter().map(line).collect()
}

/// Returns the lists of exclusions that a reviewer should look at.
fn exclusion_lists(results: &Results) -> String {
    exclusions::sentences(results).iter().map(|list| printable(list) + "\n").collect()
}

/// Returns the lines that say what became of the survivors that `--survivors` judged again.
pub fn recheck(results: &Results) -> Vec<String> {
    let Some(asked) = &results.run_scope.rechecked else { return Vec::new() };
    let asked: HashSet<&String> = asked.iter().collect();
    let (left, gone): (Vec<&MutantResult>, Vec<&MutantResult>) =
        results.mutants().filter(|it| asked.contains(&it.id)).partition(|it| it.verdict.status.is_survivor());
    let line = |mutant: &MutantResult| {
        let verdict = &mutant.verdict;
        let outcome = match (verdict.status, &verdict.killed_by) {
            (Status::Killed, Some(test)) => format!("killed by {}", test.name),
            (Status::Killed, None) => "killed".to_owned(),
            (Status::Timeout, _) => "timeout".to_owned(),
            _ => verdict.reason.clone().unwrap_or("not judged".to_owned()),
        };
        format!("  {}  {}  {outcome}", mutant.id, mutant.file_and_line())
    };
    let blocked = results.projects.iter().filter(|project| project.error.is_some());
    let hint = if blocked.flat_map(|project| &project.mutants).any(|it| asked.contains(&it.id)) {
        " Those of a project that cannot be judged were not tried."
    } else if gone.is_empty() && !left.is_empty() {
        " If you have added a test, check that your test runner finds it."
    } else {
        ""
    };
    [format!("{}, now {}.{hint}", counted(asked.len(), "survivor"), left.len())]
        .into_iter()
        .chain(gone.into_iter().map(line))
        .collect()
}
