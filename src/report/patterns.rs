//! Names what coverage and score show together, and says where to look first.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use console::style;

use super::printable;
use super::text::{counted, percent};
use crate::model::{Part, Pattern, Results};

pub(super) const PATTERNS: [Pattern; 4] =
    [Pattern::PseudoTested, Pattern::CoveredButUnchecked, Pattern::ErrorPaths, Pattern::Untested];

pub(super) fn label(pattern: Pattern) -> &'static str {
    match pattern {
        Pattern::PseudoTested => "pseudo-tested",
        Pattern::CoveredButUnchecked => "covered but unchecked",
        Pattern::ErrorPaths => "survivors on error paths",
        Pattern::Untested => "untested",
    }
}

pub(super) fn advice(pattern: Pattern) -> &'static str {
    match pattern {
        Pattern::PseudoTested => "Tests run it, but pass with its body gone. Assert on what it returns or changes.",
        Pattern::CoveredButUnchecked => "Tests run the code and miss its faults. Add exact assertions and edge cases.",
        Pattern::ErrorPaths => "Tests keep to the happy path. Provoke each error, and assert on its kind.",
        Pattern::Untested => "No test runs most of the code. Test it, or delete it.",
    }
}

/// The functions that have survivors: the pseudo-tested ones, and then those with most.
pub(super) fn weakest(results: &Results) -> Vec<Part<'_>> {
    let mut parts: Vec<Part> = results.parts().filter(|part| part.reading.tally.survivors() > 0).collect();
    parts.sort_by_cached_key(|it| (it.pattern() != Some(Pattern::PseudoTested), Reverse(it.reading.tally.survivors())));
    parts
}

/// `file:line  in function`.
pub(super) fn place(part: &Part) -> String {
    let function = part.function.map(|function| format!("  in {}", function.name)).unwrap_or_default();
    format!("{}:{}{function}", part.file.source.path, part.line())
}

pub(super) fn figures(part: &Part) -> String {
    let tally = part.reading.tally;
    let covered = part.reading.coverage().map(|coverage| format!("{} covered, ", percent(coverage)));
    let verb = if tally.survivors() == 1 { "survives" } else { "survive" };
    let all = counted(tally.survivors() + tally.detected(), "mutant");
    format!("{}{} of {all} {verb}", covered.unwrap_or_default(), tally.survivors())
}

pub(super) fn where_to_look(results: &Results, most: usize) -> String {
    let mut parts = weakest(results);
    parts.truncate(most);
    let line = |part: &Part| {
        let pattern = part.pattern().map(|pattern| format!("{}: ", style(label(pattern)).yellow())).unwrap_or_default();
        format!("  {}  {pattern}{}\n", printable(&place(part)), figures(part))
    };
    let patterns: BTreeSet<Pattern> = parts.iter().filter_map(Part::pattern).collect();
    let advice: String =
        patterns.into_iter().map(|it| format!("  {}: {}\n", style(label(it)).yellow(), advice(it))).collect();
    let gap = if advice.is_empty() { "" } else { "\n" };
    let lines: String = parts.iter().map(line).collect();
    if parts.is_empty() { lines } else { format!("{}\n{lines}{gap}{advice}\n", style("Where to look first").bold()) }
}
