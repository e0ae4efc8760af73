//! Finds the survivors of one function that the same test would kill, from where they lie.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Diagnosis, FunctionMetrics, MutantResult, Operator, Source, Span, Status, pattern};

/// Groups one function's survivors. They are all one group if the tests notice no fault in it. Otherwise a survivor joins
/// the previous group if it lies inside a member, or shares its line, its literal table or its series of like calls, if it
/// lies in a branch whose loss no test notices, or if no test runs the code between them. Code that no test reaches joins
/// the condition that keeps the tests from it.
pub(super) fn neighbours<'a>(scored: &FunctionMetrics<'a>) -> Vec<Vec<&'a MutantResult>> {
    let is_undetected = |it: &&MutantResult| {
        !it.verdict.status.is_detected() && !matches!(it.verdict.status, Status::Pending | Status::RuntimeError)
    };
    if scored.function.is_some() && scored.mutants.iter().all(is_undetected) {
        return vec![scored.mutants.iter().copied().filter(|it| it.verdict.status.is_survivor()).collect()];
    }
    let source = &scored.file.source;
    let has_run_between = |after: usize, before: usize| {
        scored.file.lines.as_ref().is_some_and(|lines| lines.has_run_any(after + 1..before))
    };
    let tables = outermost_spans(scored.mutants.iter().copied(), &[Operator::Literal]);
    // Outside functions, each definition needs a test of its own, unless no test so much as loads the file.
    let is_one_unit = scored.function.is_some() || scored.file.lines.is_some() && !has_run_between(0, usize::MAX);
    let (mut groups, mut is_unreached_stretch) = (Vec::<Vec<&MutantResult>>::new(), false);
    // The group of the last survivor, the end of its code, and that survivor's line.
    let (mut current, mut end, mut line) = (0, 0, 0);
    // The condition that is never true, as long as only its own parts have followed.
    let mut guard: Option<Span> = None;
    // For each condition that is never false, the last line of its branch and its group.
    let mut always_taken: Vec<(usize, usize)> = Vec::new();
    for (index, &mutant) in scored.mutants.iter().enumerate() {
        let is_unreached = mutant.verdict.status == Status::NoCoverage;
        let is_never_infected = mutant.verdict.diagnosis == Some(Diagnosis::NeverInfected);
        if mutant.verdict.status.is_survivor() {
            let may_go_on = is_unreached_stretch && is_one_unit || guard.is_some();
            let joins = is_unreached && may_go_on && !has_run_between(source.line_of(end), mutant.line())
                || mutant.span.end <= end
                || mutant.line() == line
                || mutant.span.enclosing(&tables).is_some_and(|table| table.start < end)
                || line > 0 && are_like_calls(source, line, mutant.line());
            if !joins || groups.is_empty() {
                let passed = always_taken.iter().rfind(|(last_line, _)| is_unreached && *last_line < mutant.line());
                let cause = passed.filter(|(last_line, _)| !has_run_between(*last_line, mutant.line() + 1));
                current = cause.map_or(groups.len(), |(_, group)| *group);
            }
            groups.resize_with(groups.len().max(current + 1), Vec::new);
            groups[current].push(mutant);
            (end, line) = (end.max(mutant.span.end), mutant.line());
            if forces(mutant, "true") && is_never_infected {
                always_taken.push((last_line_of_block(source, mutant.span), current));
            } else if forces(mutant, "false") {
                let branch_end = source.line_span(last_line_of_block(source, mutant.span)).end;
                let later = scored.mutants[index..].iter().take_while(|it| it.span.start < branch_end);
                if !later.filter(|it| it.span.start >= mutant.span.end).any(|it| it.verdict.status.is_detected()) {
                    end = end.max(branch_end);
                }
            }
        }
        if mutant.verdict.status.is_survivor() || mutant.verdict.status.is_detected() {
            is_unreached_stretch = is_unreached;
            let is_guard = is_never_infected && forces(mutant, "false");
            guard = guard.filter(|it| it.contains(mutant.span)).or(is_guard.then_some(mutant.span));
        }
    }
    groups
}

/// Returns the sorted spans of these operators' mutants, without those that lie inside another.
pub(super) fn outermost_spans<'a>(
    mutants: impl IntoIterator<Item = &'a MutantResult>,
    operators: &[Operator],
) -> Vec<Span> {
    Span::outermost(mutants.into_iter().filter(|it| operators.contains(&it.operator)).map(|it| it.span))
}

/// Returns whether a mutant gives a condition this fixed value.
fn forces(mutant: &MutantResult, value: &str) -> bool {
    mutant.operator == Operator::Condition && mutant.replacement.trim().eq_ignore_ascii_case(value)
}

/// Returns the last of the lines that follow a statement's header and are indented further than its first line.
pub(super) fn last_line_of_block(source: &Source, header: Span) -> usize {
    let indent = |line| source.line_text(line).find(|it: char| !it.is_whitespace());
    let (own, last) = (indent(source.line_of(header.start)), source.line_of(header.end));
    let written = (last + 1..=source.line_count()).filter(|&line| indent(line).is_some());
    written.take_while(|&line| indent(line) > own).last().unwrap_or(last)
}

/// Returns whether each line from `first` to `last` starts with a call of the same function, as in a list of settings.
fn are_like_calls(source: &Source, first: usize, last: usize) -> bool {
    static START: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*([\w.]+ = )?[\w.:!]+\("));
    let start = |line| START.find(source.line_text(line)).map(|it| it.as_str());
    let wanted = start(first).filter(|it| !matches!(it.trim_start(), "if(" | "elif(" | "for(" | "while("));
    wanted.is_some() && (first + 1..=last).all(|line| start(line) == wanted)
}
