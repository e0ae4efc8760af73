//! Describes the risk patterns, and lists the functions to look at first.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use console::style;

use super::escaping::printable;
use super::wording::{counted, percent};
use crate::model::{FunctionMetrics, Results, RiskPattern};

/// All risk patterns, in the order in which the page lists them.
pub(super) const PATTERNS: [RiskPattern; 4] =
    [RiskPattern::PseudoTested, RiskPattern::CoveredButUnchecked, RiskPattern::ErrorPaths, RiskPattern::Untested];

/// Returns a pattern's name for the reader.
pub(super) fn label(pattern: RiskPattern) -> &'static str {
    match pattern {
        RiskPattern::PseudoTested => "pseudo-tested",
        RiskPattern::CoveredButUnchecked => "covered but unchecked",
        RiskPattern::ErrorPaths => "survivors on error paths",
        RiskPattern::Untested => "untested",
    }
}

/// Returns what a pattern means, and what to do about it.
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

/// Returns the functions that have survivors: first the pseudo-tested ones, then those with the most survivors.
pub(super) fn weakest(results: &Results) -> Vec<FunctionMetrics<'_>> {
    let mut functions: Vec<FunctionMetrics> =
        results.function_metrics().filter(|scored| scored.metrics.counts.survivors() > 0).collect();
    functions.sort_by_cached_key(|it| {
        (it.pattern() != Some(RiskPattern::PseudoTested), Reverse(it.metrics.counts.survivors()))
    });
    functions
}

/// Returns a function's position as `file:line  in function`.
pub(super) fn function_position(scored: &FunctionMetrics) -> String {
    let function = scored.function.map(|function| format!("  in {}", function.name)).unwrap_or_default();
    format!("{}:{}{function}", scored.file.source.path, scored.line())
}

/// Returns a phrase with a function's coverage and the number of its survivors.
pub(super) fn figures(scored: &FunctionMetrics) -> String {
    let counts = scored.metrics.counts;
    let covered = scored.metrics.coverage().map(|coverage| format!("{} covered, ", percent(coverage)));
    let verb = if counts.survivors() == 1 { "survives" } else { "survive" };
    let all = counted(counts.survivors() + counts.detected(), "mutant");
    format!("{}{} of {all} {verb}", covered.unwrap_or_default(), counts.survivors())
}

/// Returns the section "Where to look first" with up to `limit` functions, or nothing if there are none.
pub(super) fn where_to_look(results: &Results, limit: usize) -> String {
    let mut functions = weakest(results);
    functions.truncate(limit);
    let line = |scored: &FunctionMetrics| {
        let pattern =
            scored.pattern().map(|pattern| format!("{}: ", style(label(pattern)).yellow())).unwrap_or_default();
        format!("  {}  {pattern}{}\n", printable(&function_position(scored)), figures(scored))
    };
    let patterns: BTreeSet<RiskPattern> = functions.iter().filter_map(FunctionMetrics::pattern).collect();
    let advice: String =
        patterns.into_iter().map(|it| format!("  {}: {}\n", style(label(it)).yellow(), advice(it))).collect();
    let gap = if advice.is_empty() { "" } else { "\n" };
    let lines: String = functions.iter().map(line).collect();
    if functions.is_empty() {
        lines
    } else {
        format!("{}\n{lines}{gap}{advice}\n", style("Where to look first").bold())
    }
}
