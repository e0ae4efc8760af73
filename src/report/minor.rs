//! Recognises minor survivors: those of the kinds that are often equivalent, or not worth a test.

use std::sync::LazyLock;

use regex::Regex;

use super::neighbours::{last_line_of_block, outermost_spans};
use super::ranking::gives_wrong_result;
use crate::model::{Diagnosis, FileMetrics, FunctionResult, MutantResult, Operator, Span, Status, pattern};

/// The start of a number or of a string.
static CONSTANT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(-?\.?\d|\w*#*["'`])"#));
/// A check of whether one variable or field holds a value.
static NULL_CHECK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^([\w$.]+ ?(is not|is|[!=]==?) ?(None|null|undefined)|null ?[!=]= ?[\w$.]+|[\w.]+\.is_(some|none)\(\))$")
});
/// A check of whether one collection or text is empty.
static EMPTY_CHECK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(!?[\w$.]+\.(isEmpty|is_empty)\(\)|(len\([\w.]+\)|[\w$.]+\.(length|size|len)(\(\))?) ?(>|[!=]==?) ?0)$")
});
/// Code that releases a resource, writes out a buffer or makes a copy.
static PRECAUTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(await )?[\w$.?]+\.(close|flush|copy)\(\)\??;?$"));
/// A statement that refuses a null, or that only wraps an exception which its function may not throw.
static ROUTINE_THROW: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^throw new (NullPointerException\(|(Runtime|IllegalState|UncheckedIO)Exception\((e|ex|cause|\w*[eE]xception)\);$)",
    )
});
/// A statement that leaves a field without a value.
static EMPTY_FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(self|this)\.\w+(: .+)? = (None|null|undefined);?$"));
/// A body that only returns a field, stores an argument in one, or says that its method is not supported.
static TRIVIAL_BODY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^\{?\s*((return )?&?(this\.|self\.)?[\pL_#]\w*|(this|self)\.[\w#]+ = \w+",
        r"|throw new UnsupportedOperationException\(.*\));?\s*\}?$"
    ))
});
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
pub(super) struct MinorRules {
    /// The file's conditions and comparisons.
    decisions: Vec<Span>,
    /// The statements that are minor as a whole.
    statements: Vec<Span>,
}

impl MinorRules {
    /// Reads what the rules need from a file and its mutants.
    pub(super) fn of(file: &FileMetrics) -> Self {
        let source = &file.file.source;
        let statement = |marker: regex::Match| {
            let first_line = source.line_span(source.line_of(marker.end()));
            let start = Span::new(marker.end(), marker.end());
            Span::new(first_line.start, source.line_span(last_line_of_block(source, start)).end)
        };
        let statements = Span::outermost(MINOR_STATEMENT.find_iter(&source.text).map(statement));
        let decisions = outermost_spans(file.mutants, &[Operator::Condition, Operator::Comparison, Operator::Boundary]);
        Self { decisions, statements }
    }

    /// Returns whether a survivor is minor. `function` is the function around it.
    pub(super) fn is_minor(&self, mutant: &MutantResult, function: Option<&FunctionResult>) -> bool {
        let code = mutant.source.slice(mutant.span);
        let is_of_minor_kind = match mutant.operator {
            Operator::Literal => CONSTANT.is_match(code) && mutant.span.enclosing(&self.decisions).is_none(),
            Operator::Condition => is_defensive(mutant, code),
            Operator::Operand => NULL_CHECK.is_match(removed_operand(code, mutant.replacement.trim())),
            Operator::Statement if EMPTY_FIELD.is_match(code) => {
                function.is_some_and(|it| matches!(&*it.name, "__init__" | "constructor"))
            }
            Operator::Statement if ROUTINE_THROW.is_match(code) => true,
            Operator::Statement | Operator::Return | Operator::Method => PRECAUTION.is_match(code),
            _ => false,
        };
        let is_in_statement = Span::new(mutant.span.start, mutant.span.start + 1).enclosing(&self.statements).is_some();
        (is_of_minor_kind || is_in_statement || is_unreached_and_trivial(mutant, function))
            && !gives_wrong_result(mutant)
    }
}

/// Returns whether a condition only checks for a missing value, or is a shortcut that the tests do as well without.
fn is_defensive(mutant: &MutantResult, condition: &str) -> bool {
    match mutant.verdict.diagnosis {
        Some(Diagnosis::NeverInfected) => NULL_CHECK.is_match(condition),
        Some(Diagnosis::Unnoticed) => {
            let has_other_value = mutant.verdict.evidence.as_ref().is_some_and(|it| it.lost_in.is_none());
            !has_other_value
                && (NULL_CHECK.is_match(condition)
                    || EMPTY_CHECK.is_match(condition)
                    || guards_cache(mutant, condition))
        }
        _ => false,
    }
}

/// Returns whether the line after a condition on one variable returns that variable or gives it a value.
fn guards_cache(mutant: &MutantResult, condition: &str) -> bool {
    let (source, name) = (&mutant.source, condition.trim_start_matches("not ").trim_start_matches('!'));
    let next = source.line_text(source.line_count().min(mutant.line() + 1)).trim();
    next.trim_end_matches(';').strip_prefix("return ") == Some(name) || next.split(" = ").next() == Some(name)
}

fn removed_operand<'a>(whole: &'a str, kept: &str) -> &'a str {
    let rest = whole.strip_prefix(kept).or_else(|| whole.strip_suffix(kept)).unwrap_or_default().trim();
    let without = |operator| rest.strip_prefix(operator).or_else(|| rest.strip_suffix(operator));
    ["&&", "||", "and", "or"].into_iter().find_map(without).unwrap_or(rest).trim()
}

fn is_unreached_and_trivial(mutant: &MutantResult, function: Option<&FunctionResult>) -> bool {
    mutant.verdict.status == Status::NoCoverage
        && function.is_some_and(|it| TRIVIAL_BODY.is_match(mutant.source.slice(it.body)))
}
