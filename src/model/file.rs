//! One source file in scope: its functions, and the lines that tests ran.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{LineCoverage, Source, Span};

#[derive(Clone, Debug)]
pub struct FileResult {
    pub source: Arc<Source>,
    /// In source order. An anonymous function is a part of the named one around it.
    pub functions: Vec<FunctionResult>,
    /// The code that raises or handles an error, with the conditions that lead straight to it.
    pub error_paths: Vec<Span>,
    /// `None` if nothing has measured it.
    pub lines: Option<LineCoverage>,
}

/// A named function.
#[derive(Clone, Debug)]
pub struct FunctionResult {
    pub name: String,
    pub span: Span,
    pub body: Span,
    /// Cyclomatic: one more than its forks.
    pub complexity: usize,
}

impl FileResult {
    /// One of which nothing is known but its text.
    pub fn bare(source: &Arc<Source>) -> Self {
        Self { source: source.clone(), functions: Vec::new(), error_paths: Vec::new(), lines: None }
    }

    /// The index of the innermost function around a span.
    pub fn function_at(&self, span: Span) -> Option<usize> {
        let begun = self.functions.partition_point(|function| function.span.start <= span.start);
        self.functions[..begun].iter().rposition(|function| function.span.contains(span))
    }

    /// By line, the index of its function. An inner one comes later, and so takes its lines from the outer.
    pub fn owners_of_lines(&self) -> HashMap<usize, usize> {
        let functions = self.functions.iter().enumerate();
        functions.flat_map(|(index, function)| self.lines_of(function).map(move |line| (line, index))).collect()
    }

    /// The line that defines a function may run when the function does not, so it counts only if it is all there is.
    fn lines_of(&self, function: &FunctionResult) -> RangeInclusive<usize> {
        let [head, first] = [function.span.start, function.body.start].map(|offset| self.source.line_of(offset));
        let last = self.source.line_of(function.body.end);
        let opens_a_block = self.source.slice(function.body).starts_with('{');
        first + usize::from(first < last && (first == head || opens_a_block))..=last
    }
}
