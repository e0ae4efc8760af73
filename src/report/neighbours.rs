//! Finds the survivors of one function that the same test would kill, from where they lie.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Diagnosis, FileResult, FunctionMetrics, MutantResult, Operator, Source, Span, Status, pattern};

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
    let mut scan = NeighbourScan::new(scored);
    for (index, &mutant) in scored.mutants.iter().enumerate() {
        let status = mutant.verdict.status;
        if status.is_survivor() {
            scan.add(mutant, &scored.mutants[index..]);
        }
        if status.is_survivor() || status.is_detected() {
            scan.pass(mutant);
        }
    }
    scan.groups
}

/// The state of a pass over one function's mutants, in source order.
struct NeighbourScan<'a> {
    file: &'a FileResult,
    /// The outermost literals.
    tables: Vec<Span>,
    /// Whether one test can reach all of the code. Outside functions, each definition needs a test of its own, unless
    /// no test so much as loads the file.
    is_one_unit: bool,
    groups: Vec<Vec<&'a MutantResult>>,
    last: Option<LastSurvivor>,
    /// Whether no test reaches the last judged mutant.
    is_unreached_stretch: bool,
    /// The condition that is never true, as long as only its own parts have followed.
    guard: Option<Span>,
    /// For each condition that is never false, the last line of its branch and its group.
    always_taken: Vec<(usize, usize)>,
}

/// Where the last survivor lies.
#[derive(Clone, Copy)]
struct LastSurvivor {
    group: usize,
    line: usize,
    /// The end of the code that the survivors so far cover.
    end: usize,
}

impl<'a> NeighbourScan<'a> {
    fn new(scored: &FunctionMetrics<'a>) -> Self {
        let is_never_loaded = scored.file.lines.as_ref().is_some_and(|lines| !lines.has_run_any(1..usize::MAX));
        Self {
            file: scored.file,
            tables: outermost_spans(scored.mutants.iter().copied(), &[Operator::Literal]),
            is_one_unit: scored.function.is_some() || is_never_loaded,
            groups: Vec::new(),
            last: None,
            is_unreached_stretch: false,
            guard: None,
            always_taken: Vec::new(),
        }
    }

    /// Puts a survivor into its group. `rest` holds the mutants from it on.
    fn add(&mut self, survivor: &'a MutantResult, rest: &[&MutantResult]) {
        let joined = self.last.filter(|last| self.joins(survivor, *last)).map(|last| last.group);
        let group = joined.or_else(|| self.group_of_passed_condition(survivor)).unwrap_or_else(|| {
            self.groups.push(Vec::new());
            self.groups.len() - 1
        });
        self.groups[group].push(survivor);
        let mut end = self.last.map_or(0, |last| last.end).max(survivor.span.end);
        if forces(survivor, "true") && is_never_infected(survivor) {
            self.always_taken.push((last_line_of_block(&self.file.source, survivor.span), group));
        } else if forces(survivor, "false") {
            end = end.max(end_of_unnoticed_branch(survivor, rest).unwrap_or(0));
        }
        self.last = Some(LastSurvivor { group, line: survivor.line(), end });
    }

    /// Moves past a judged mutant, whether or not it has survived.
    fn pass(&mut self, mutant: &MutantResult) {
        self.is_unreached_stretch = is_unreached(mutant);
        let is_guard = is_never_infected(mutant) && forces(mutant, "false");
        self.guard = self.guard.filter(|it| it.contains(mutant.span)).or(is_guard.then_some(mutant.span));
    }

    fn joins(&self, survivor: &MutantResult, last: LastSurvivor) -> bool {
        let (source, line) = (&self.file.source, survivor.line());
        let may_go_on = self.is_unreached_stretch && self.is_one_unit || self.guard.is_some();
        is_unreached(survivor) && may_go_on && !self.has_run_between(source.line_of(last.end), line)
            || survivor.span.end <= last.end
            || line == last.line
            || survivor.span.enclosing(&self.tables).is_some_and(|table| table.start < last.end)
            || are_like_calls(source, last.line, line)
    }

    /// Returns the group of the condition that is never false, if that alone keeps the tests from a survivor.
    fn group_of_passed_condition(&self, survivor: &MutantResult) -> Option<usize> {
        let &(last_line, group) = self.always_taken.iter().rfind(|(last_line, _)| *last_line < survivor.line())?;
        (is_unreached(survivor) && !self.has_run_between(last_line, survivor.line() + 1)).then_some(group)
    }

    fn has_run_between(&self, after: usize, before: usize) -> bool {
        self.file.lines.as_ref().is_some_and(|lines| lines.has_run_any(after + 1..before))
    }
}

/// Returns the end of a condition's branch, if the tests detect no mutant in it. `rest` holds the mutants that follow.
fn end_of_unnoticed_branch(condition: &MutantResult, rest: &[&MutantResult]) -> Option<usize> {
    let end = end_of_block(&condition.source, condition.span);
    let mut inside = rest.iter().take_while(|it| it.span.start < end).filter(|it| it.span.start >= condition.span.end);
    (!inside.any(|it| it.verdict.status.is_detected())).then_some(end)
}

fn is_unreached(mutant: &MutantResult) -> bool {
    mutant.verdict.status == Status::NoCoverage
}

fn is_never_infected(mutant: &MutantResult) -> bool {
    mutant.verdict.diagnosis == Some(Diagnosis::NeverInfected)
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

/// Returns the offset at which the [last line](last_line_of_block) of a statement's block ends.
pub(super) fn end_of_block(source: &Source, header: Span) -> usize {
    source.line_span(last_line_of_block(source, header)).end
}

/// Returns the last of the lines that follow a statement's header and are indented further than the statement. The
/// header may go on over lines that only close its parenthesis or open its block.
fn last_line_of_block(source: &Source, header: Span) -> usize {
    let indent = |line| indent(source, line);
    let ends_header = |line: &usize| matches!(source.line_text(*line).trim(), "{" | ")" | ") {" | "):");
    let (first, last) = (source.line_of(header.start), source.line_of(header.end));
    let closing = (last + 1..=source.line_count()).take_while(ends_header).last();
    let (own, last) = (indent(closing.unwrap_or(first)), closing.unwrap_or(last));
    let written = (last + 1..=source.line_count()).filter(|&line| indent(line).is_some());
    written.take_while(|&line| indent(line) > own).last().unwrap_or(last)
}

/// Returns the length of a line's indentation, unless the line is blank.
pub(super) fn indent(source: &Source, line: usize) -> Option<usize> {
    source.line_text(line).find(|it: char| !it.is_whitespace())
}

/// Returns whether each line from `first` to `last` starts with a call of the same function, as in a list of settings.
fn are_like_calls(source: &Source, first: usize, last: usize) -> bool {
    static START: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*([\w.]+ = )?[\w.:!]+\("));
    let start = |line| START.find(source.line_text(line)).map(|it| it.as_str());
    let wanted = start(first).filter(|it| !matches!(it.trim_start(), "if(" | "elif(" | "for(" | "while("));
    wanted.is_some() && (first + 1..=last).all(|line| start(line) == wanted)
}
