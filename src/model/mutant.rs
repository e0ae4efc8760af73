//! A mutant: a single edit of a whole expression, statement or function body.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::operator::Operator;
use super::source::{Location, Source, Span};

/// The start of the reason for a mutant that the user has skipped with a comment or a glob.
pub const SKIPPED_PREFIX: &str = "skipped: ";

/// One small change to a source file, which the tests should notice.
#[derive(Clone, Debug)]
pub struct Mutant {
    /// A short id that stays the same when lines move or other functions change.
    pub id: String,
    pub source: Arc<Source>,
    pub operator: Operator,
    /// The part of the source that `replacement` replaces.
    pub span: Span,
    pub replacement: String,
    pub shape: Shape,
    /// The innermost function around the mutant.
    pub function: Option<Arc<Function>>,
    /// The operands and the operator, if the replaced expression is a comparison.
    pub comparison: Option<Comparison>,
    /// Why the mutant is counted but not judged, if it is skipped.
    pub skip: Option<Skip>,
}

/// The kind of syntax that a mutant replaces, which decides how an instrumenter can put it behind a switch.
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
    /// The whole body of a function.
    Body,
}

/// A function or closure around a mutant.
#[derive(Debug)]
pub struct Function {
    /// The function's name, or an empty string if it is anonymous.
    pub name: String,
    pub span: Span,
    pub body: Span,
    /// The function that this one is nested in.
    pub outer: Option<Arc<Function>>,
    /// The offset of the top-level item that holds the function, such as a class. It is `None` at the top level.
    pub container: Option<usize>,
}

/// The three parts of a comparison such as `a < b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub left: Span,
    pub operator: Span,
    pub right: Span,
}

/// The reason why a mutant is not judged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Skip {
    /// The mutant is in arid code, which nobody writes a test for. Holds the kind of code, such as `logging`.
    Arid(&'static str),
    /// The user excluded the mutant. `at` is the offset of the marker in the source, or `None` for the configuration.
    Marked { reason: String, at: Option<usize> },
}

impl std::fmt::Display for Skip {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Arid(kind) => write!(formatter, "arid: {kind}"),
            Self::Marked { reason, .. } => write!(formatter, "{SKIPPED_PREFIX}{reason}"),
        }
    }
}

impl Mutant {
    /// Returns the text that the mutant replaces.
    pub fn original(&self) -> &str {
        self.source.slice(self.span)
    }

    /// Returns the text of the whole file with the mutant applied.
    pub fn mutated_text(&self) -> String {
        self.source.edited(self.span, &self.replacement)
    }

    /// Returns the whole file with the mutant applied, in the file's own encoding.
    pub fn mutated_file(&self) -> Vec<u8> {
        self.source.edited_file(self.span, &self.replacement)
    }

    /// Returns the line on which the mutant starts.
    pub fn line(&self) -> usize {
        self.source.line_of(self.span.start)
    }

    /// Returns the lines and columns of the text that the mutant replaces.
    pub fn location(&self) -> Location {
        self.source.location(self.span)
    }

    /// Returns the functions around the mutant, from the innermost out.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        std::iter::successors(self.function.as_deref(), |function| function.outer.as_deref())
    }

    /// Returns the name of the innermost named function around the mutant.
    pub fn function_name(&self) -> Option<&str> {
        self.functions().map(|function| function.name.as_str()).find(|name| !name.is_empty())
    }
}

/// Groups mutants by file. Returns each file, in path order, with the indexes of its mutants.
pub fn by_file(mutants: &[Mutant]) -> Vec<(&Arc<Source>, Vec<usize>)> {
    by_file_including(&[], mutants)
}

/// Groups mutants as [`by_file`] does, and also lists those of `files` that have no mutant.
pub fn by_file_including<'a>(files: &'a [Arc<Source>], mutants: &'a [Mutant]) -> Vec<(&'a Arc<Source>, Vec<usize>)> {
    let mut files: BTreeMap<_, _> = files.iter().map(|source| (&source.path, (source, Vec::new()))).collect();
    for (index, mutant) in mutants.iter().enumerate() {
        files.entry(&mutant.source.path).or_insert((&mutant.source, Vec::new())).1.push(index);
    }
    files.into_values().collect()
}
