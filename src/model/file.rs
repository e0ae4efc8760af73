//! One source file in scope: its functions, and the lines that tests ran.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::coverage::LineCoverage;
use super::source::{Source, Span};

/// What reports say about a source file, apart from its mutants.
#[derive(Clone, Debug)]
pub struct FileResult {
    pub source: Arc<Source>,
    /// The named functions, in source order. An anonymous function counts as part of the named one around it.
    pub functions: Vec<FunctionResult>,
    /// The code that raises or handles an error, with the conditions that lead straight to it.
    pub error_paths: Vec<Span>,
    /// The file's line coverage, or `None` if it was not measured.
    pub lines: Option<LineCoverage>,
}

/// A named function in a [`FileResult`].
#[derive(Clone, Debug)]
pub struct FunctionResult {
    pub name: String,
    pub span: Span,
    pub body: Span,
    /// The cyclomatic complexity, which is the number of branch points plus one.
    pub complexity: usize,
}

impl FileResult {
    /// Returns the result for a file of which only the text is known.
    pub fn from_source(source: &Arc<Source>) -> Self {
        Self { source: source.clone(), functions: Vec::new(), error_paths: Vec::new(), lines: None }
    }

    /// Returns the index of the innermost function around a span.
    pub fn function_at(&self, span: Span) -> Option<usize> {
        let begun = self.functions.partition_point(|function| function.span.start <= span.start);
        self.functions[..begun].iter().rposition(|function| function.span.contains(span))
    }

    /// Returns the innermost function around a span.
    pub fn function_around(&self, span: Span) -> Option<&FunctionResult> {
        self.function_at(span).map(|index| &self.functions[index])
    }

    /// Maps each line to the index of the innermost function that holds it.
    pub fn functions_by_line(&self) -> HashMap<usize, usize> {
        let functions = self.functions.iter().enumerate();
        functions.flat_map(|(index, function)| self.lines_of(function).map(move |line| (line, index))).collect()
    }

    /// Returns the lines that count towards a function's coverage. The line that defines a function may run when the
    /// function does not, so it counts only if it is the only line.
    fn lines_of(&self, function: &FunctionResult) -> RangeInclusive<usize> {
        let [head, first] = [function.span.start, function.body.start].map(|offset| self.source.line_of(offset));
        let last = self.source.line_of(function.body.end);
        let opens_a_block = self.source.slice(function.body).starts_with('{');
        first + usize::from(first < last && (first == head || opens_a_block))..=last
    }
}
