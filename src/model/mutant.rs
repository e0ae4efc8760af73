//! One planted fault: a single edit of a whole expression, statement or body.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Location, Operator, Source, Span};

/// How the reason starts for a mutant that its user has skipped.
pub const SKIPPED: &str = "skipped: ";

#[derive(Clone, Debug)]
pub struct Mutant {
    /// Short, and the same when lines move or other functions change.
    pub id: String,
    pub source: Arc<Source>,
    pub operator: Operator,
    pub span: Span,
    pub replacement: String,
    pub shape: Shape,
    /// The innermost function around it.
    pub function: Option<Arc<Function>>,
    /// Set when the replaced expression is a comparison of two operands.
    pub comparison: Option<Comparison>,
    /// Set when it is counted but not judged.
    pub skip: Option<Skip>,
}

/// What kind of syntax the span holds, which decides how a mutant can be switched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Expression,
    /// The condition of an `if`, a ternary, a guard or a loop.
    Condition,
    /// A compound assignment, an increment or a decrement.
    Assignment,
    /// A statement that is deleted.
    Statement,
    /// A match arm or a case that is deleted.
    Arm,
    /// The value that a function returns.
    Returned,
    Body,
}

#[derive(Debug)]
pub struct Function {
    /// Empty for an anonymous function.
    pub name: String,
    pub span: Span,
    pub body: Span,
    pub outer: Option<Arc<Function>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub left: Span,
    pub operator: Span,
    pub right: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Skip {
    /// Code that nobody writes a test for. Holds its kind, such as `logging`.
    Arid(&'static str),
    /// The user excluded it, with a marker that starts `at` this offset in the source, or else in the configuration.
    Marked { reason: String, at: Option<usize> },
}

impl std::fmt::Display for Skip {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Arid(kind) => write!(formatter, "arid: {kind}"),
            Self::Marked { reason, .. } => write!(formatter, "{SKIPPED}{reason}"),
        }
    }
}

impl Mutant {
    pub fn original(&self) -> &str {
        self.source.slice(self.span)
    }

    /// The whole file with this mutant in it.
    pub fn mutated_text(&self) -> String {
        self.source.edited(self.span, &self.replacement)
    }

    pub fn line(&self) -> usize {
        self.source.line_of(self.span.start)
    }

    pub fn location(&self) -> Location {
        self.source.location(self.span)
    }

    /// The functions around it, from the innermost out.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        std::iter::successors(self.function.as_deref(), |function| function.outer.as_deref())
    }

    /// The name of the nearest function around it that has one.
    pub fn function_name(&self) -> Option<&str> {
        self.functions().map(|function| function.name.as_str()).find(|name| !name.is_empty())
    }
}

/// Each file, in the order of their paths, with the indexes of its mutants.
pub fn by_file(mutants: &[Mutant]) -> Vec<(&Arc<Source>, Vec<usize>)> {
    by_file_among(&[], mutants)
}

/// The same, with those of these files too that have no mutant.
pub fn by_file_among<'a>(files: &'a [Arc<Source>], mutants: &'a [Mutant]) -> Vec<(&'a Arc<Source>, Vec<usize>)> {
    let mut files: BTreeMap<_, _> = files.iter().map(|source| (&source.path, (source, Vec::new()))).collect();
    for (index, mutant) in mutants.iter().enumerate() {
        files.entry(&mutant.source.path).or_insert((&mutant.source, Vec::new())).1.push(index);
    }
    files.into_values().collect()
}
