//! Finds the parts of a file in which every survivor is minor, or every unreached one.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{FileMetrics, Skip, Source, Span, pattern};
use crate::report::neighbours::{end_of_block, indent};

/// Text that ends on the first line of a statement that is minor as a whole: a comment that keeps it out of coverage,
/// a call that looks like logging, although its logger may be the project's own, or printing for a verbose mode.
static MINOR_STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?m)#\s*pragma:?\s*no ?cover|LCOV_EXCL_LINE|\b(istanbul|c8|v8) ignore (next|if)\b(.*?\*/|.*)\s*",
        r"|^[ \t]*([\w.]+\.)?[_#]?(?i:log(ger)?)(\??\.(trace|debug|verbose|log|info|warn|warning|error|exception))?\(",
        r"|^[ \t]*if \(?[\w.]*(?i:verbose)\)?(:| \{)?\s*(print(ln)?!?|System\.out\.print\w*|click\.s?echo)\("
    ))
});
/// The keyword of a statement that throws an exception.
static THROW: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*(if \(.*\) (\{ )?)?(throw|raise) "));
/// The header of a handler for a missing optional dependency.
static MISSING_MODULE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t]*except \(?(ImportError|ModuleNotFoundError)\b"));

/// Returns the statements that only log or that coverage leaves out, and the expressions that build a thrown exception.
pub(super) fn minor_statements(source: &Source) -> impl Iterator<Item = Span> {
    let whole = |marker: regex::Match| {
        Span::new(source.line_span(source.line_of(marker.start())).start, end_of_block_at(source, marker.end()))
    };
    let thrown = |keyword: regex::Match| Span::new(keyword.end(), end_of_block_at(source, keyword.end()));
    MINOR_STATEMENT.find_iter(&source.text).map(whole).chain(THROW.find_iter(&source.text).map(thrown))
}

/// Returns the code that runs only on some platforms, or without an optional dependency.
pub(super) fn environment_branches(file: &FileMetrics) -> Vec<Span> {
    let (source, platform) = (&file.file.source, Skip::Arid("platform").to_string());
    let checks = file.mutants.iter().filter(|it| it.verdict.reason.as_ref() == Some(&platform)).map(|it| it.span.start);
    let headers = checks.chain(MISSING_MODULE.find_iter(&source.text).map(|it| it.end()));
    Span::outermost(headers.map(|header| Span::new(header, end_of_branches(source, header))))
}

/// Returns the end of the block whose header lies at an offset, and of an `else` block that follows it.
fn end_of_branches(source: &Source, header: usize) -> usize {
    let end = end_of_block_at(source, header);
    let next = source.line_count().min(source.line_of(end.saturating_sub(1)) + 1);
    let has_else = matches!(source.line_text(next).trim(), "else:" | "} else {");
    if has_else && indent(source, next) == indent(source, source.line_of(header)) {
        end_of_block_at(source, source.line_span(next).start)
    } else {
        end
    }
}

fn end_of_block_at(source: &Source, header: usize) -> usize {
    end_of_block(source, Span::new(header, header))
}
