//! Recognises minor survivors: those of the kinds that are often equivalent, or not worth a test.

mod boilerplate;
mod guards;
mod presentation;
mod statements;

use std::sync::LazyLock;

use regex::Regex;

use super::neighbours::outermost_spans;
use super::ranking::gives_wrong_result;
use crate::model::{FileMetrics, FileResult, MutantResult, Operator, Span, Status, pattern};

/// The start of a number or of a string.
static CONSTANT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(-?\.?\d|\w*#*["'`])"#));

/// What tells the minor survivors of one file from the others. The default knows nothing of the file, and so takes every
/// constant for minor.
#[derive(Default)]
pub(super) struct MinorRules<'a> {
    file: Option<&'a FileResult>,
    /// The file's conditions and comparisons.
    decisions: Vec<Span>,
    /// The tables of colours.
    palettes: Vec<Span>,
    /// The statements that are minor as a whole.
    statements: Vec<Span>,
    /// The code that the tests may be unable to reach where they run.
    environment_branches: Vec<Span>,
}

impl<'a> MinorRules<'a> {
    /// Reads what the rules need from a file and its mutants.
    pub(super) fn of(file: &FileMetrics<'a>) -> Self {
        let source = &file.file.source;
        let decisions = outermost_spans(file.mutants, &[Operator::Condition, Operator::Comparison, Operator::Boundary]);
        let mut palettes = outermost_spans(file.mutants, &[Operator::Literal]);
        palettes.retain(|table| presentation::is_palette(source.slice(*table)));
        Self {
            file: Some(file.file),
            decisions,
            palettes,
            statements: Span::outermost(statements::minor_statements(source)),
            environment_branches: statements::environment_branches(file),
        }
    }

    /// Returns whether a survivor is minor.
    pub(super) fn is_minor(&self, mutant: &MutantResult) -> bool {
        let is_constant = mutant.operator == Operator::Literal
            && (CONSTANT.is_match(mutant.original()) || mutant.span.enclosing(&self.palettes).is_some())
            && mutant.span.enclosing(&self.decisions).is_none();
        let is_of_minor_kind = is_constant
            || mutant.span.starts_in(&self.statements)
            || mutant.verdict.status == Status::NoCoverage && mutant.span.starts_in(&self.environment_branches)
            || guards::is_defensive(mutant)
            || presentation::is_layout(mutant)
            || boilerplate::is_boilerplate(mutant, self.file.and_then(|file| file.function_around(mutant.span)));
        is_of_minor_kind && !gives_wrong_result(mutant)
    }
}
