//! Names what coverage and score show together, and says where to look first.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use console::style;

use super::printable;
use super::text::{counted, percent};
use crate::model::{FunctionMetrics, Results, RiskPattern};

pub(super) const PATTERNS: [RiskPattern; 4] =
    [RiskPattern::PseudoTested, RiskPattern::CoveredButUnchecked, RiskPattern::ErrorPaths, RiskPattern::Untested];

pub(super) fn label(pattern: RiskPattern) -> &'static str {
    match pattern {
        RiskPattern::PseudoTested => "pseudo-tested",
        RiskPattern::CoveredButUnchecked => "covered but unchecked",
        RiskPattern::ErrorPaths => "survivors on error paths",
        RiskPattern::Untested => "untested",
    }
}

pub(super) fn advice(pattern: RiskPattern) -> &'static str {
    match pattern {
        RiskPattern::PseudoTested => "Tests run it, but pass with its body gone. Assert on what it returns or changes.",
        RiskPattern::CoveredButUnchecked => {
            "Tests run the code and miss its faults. Add exact assertions and edge cases."
        }
        RiskPattern::ErrorPaths => "Tests keep to the happy path. Provoke each error, and assert on its kind.",
        RiskPattern::Untested => "No test runs most of the code. Test it, or delete it.",
    }
}

/// The functions that have survivors: the pseudo-tested ones, and then those with most.
pub(super) fn weakest(results: &Results) -> Vec<FunctionMetrics<'_>> {
    let mut parts: Vec<FunctionMetrics> = results.parts().filter(|part| part.metrics.counts.survivors() > 0).collect();
    parts.sort_by_cached_key(|it| {
        (it.pattern() != Some(RiskPattern::PseudoTested), Reverse(it.metrics.counts.survivors()))
    });
    parts
}

/// `file:line  in function`.
pub(super) fn place(part: &FunctionMetrics) -> String {
    let function = part.function.map(|function| format!("  in {}", function.name)).unwrap_or_default();
    format!("{}:{}{function}", part.file.source.path, part.line())
}

pub(super) fn figures(part: &FunctionMetrics) -> String {
    let counts = part.metrics.counts;
    let covered = part.metrics.coverage().map(|coverage| format!("{} covered, ", percent(coverage)));
    let verb = if counts.survivors() == 1 { "survives" } else { "survive" };
    let all = counted(counts.survivors() + counts.detected(), "mutant");
    format!("{}{} of {all} {verb}", covered.unwrap_or_default(), counts.survivors())
}

pub(super) fn where_to_look(results: &Results, most: usize) -> String {
    let mut parts = weakest(results);
    parts.truncate(most);
    let line = |part: &FunctionMetrics| {
        let pattern = part.pattern().map(|pattern| format!("{}: ", style(label(pattern)).yellow())).unwrap_or_default();
        format!("  {}  {pattern}{}\n", printable(&place(part)), figures(part))
    };
    let patterns: BTreeSet<RiskPattern> = parts.iter().filter_map(FunctionMetrics::pattern).collect();
    let advice: String =
        patterns.into_iter().map(|it| format!("  {}: {}\n", style(label(it)).yellow(), advice(it))).collect();
    let gap = if advice.is_empty() { "" } else { "\n" };
    let lines: String = parts.iter().map(line).collect();
    if parts.is_empty() { lines } else { format!("{}\n{lines}{gap}{advice}\n", style("Where to look first").bold()) }
}
