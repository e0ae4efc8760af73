//! Recognises minor survivors: those of the kinds that are often equivalent, or not worth a test.

mod boilerplate;
mod guards;
mod presentation;

use std::sync::LazyLock;

use regex::Regex;

use super::neighbours::{last_line_of_block, outermost_spans};
use super::ranking::gives_wrong_result;
use crate::model::{FileMetrics, FileResult, MutantResult, Operator, Span, pattern};

/// The start of a number or of a string.
static CONSTANT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(-?\.?\d|\w*#*["'`])"#));
/// Text that ends on the first line of a statement that is minor as a whole: a comment that keeps it out of coverage,
/// or a call that looks like logging, although its logger may be the project's own.
static MINOR_STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m)#\s*pragma:?\s*no ?cover|LCOV_EXCL_LINE|\b(istanbul|c8|v8) ignore (next|if)\b(.*?\*/|.*)\s*",
        r"|^[ \t]*([\w.]+\.)?[_#]?(?i:log(ger)?)(\??\.(trace|debug|verbose|log|info|warn|warning|error|exception))?\("
    ))
});

/// What tells the minor survivors of one file from the others. The default knows nothing of the file, and so takes every
/// constant for minor.
#[derive(Default)]
pub(super) struct MinorRules<'a> {
    file: Option<&'a FileResult>,
    /// The file's conditions and comparisons.
    decisions: Vec<Span>,
    /// The statements and tables that are minor as a whole.
    minor_code: Vec<Span>,
}

impl<'a> MinorRules<'a> {
    /// Reads what the rules need from a file and its mutants.
    pub(super) fn of(file: &FileMetrics<'a>) -> Self {
        let source = &file.file.source;
        let statement = |marker: regex::Match| {
            let first_line = source.line_span(source.line_of(marker.end()));
            let start = Span::new(marker.end(), marker.end());
            Span::new(first_line.start, source.line_span(last_line_of_block(source, start)).end)
        };
        let statements = MINOR_STATEMENT.find_iter(&source.text).map(statement);
        let decisions = outermost_spans(file.mutants, &[Operator::Condition, Operator::Comparison, Operator::Boundary]);
        let mut palettes = outermost_spans(file.mutants, &[Operator::Literal]);
        palettes
            .retain(|table| table.enclosing(&decisions).is_none() && presentation::is_palette(source.slice(*table)));
        Self { file: Some(file.file), decisions, minor_code: Span::outermost(statements.chain(palettes)) }
    }

    /// Returns whether a survivor is minor.
    pub(super) fn is_minor(&self, mutant: &MutantResult) -> bool {
        let function = self.file.and_then(|file| file.function_around(mutant.span));
        let is_constant = mutant.operator == Operator::Literal
            && CONSTANT.is_match(mutant.code())
            && mutant.span.enclosing(&self.decisions).is_none();
        let is_of_minor_kind = is_constant
            || Span::new(mutant.span.start, mutant.span.start + 1).enclosing(&self.minor_code).is_some()
            || guards::is_defensive(mutant)
            || presentation::is_layout(mutant)
            || boilerplate::is_boilerplate(mutant, function);
        is_of_minor_kind && !gives_wrong_result(mutant)
    }
}
