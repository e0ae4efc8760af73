//! Recognises the survivors that only take away a guard against a missing value, or a shortcut.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Diagnosis, MutantResult, Operator, pattern};

/// A longer line, such as a generated one, is not searched for each of its conditions.
const MAX_LINE_LENGTH: usize = 500;
/// A check of whether one variable or field holds a value.
static NULL_CHECK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^([\w$.]+ ?(is not|is|[!=]==?) ?(None|null|undefined)|null ?[!=]= ?[\w$.]+|[\w.]+\.is_(some|none)\(\))$")
});
/// A check of whether one collection or text is empty.
static EMPTY_CHECK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(!?[\w$.]+\.(isEmpty|is_empty)\(\)|(len\([\w.]+\)|[\w$.]+\.(length|size|len)(\(\))?) ?(>|[!=]==?) ?0)$")
});
/// A string, or an empty collection, that stands in for a missing value.
static FALLBACK: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^("[^"]*"|'[^']*'|\{\}|\[\]|\(\))$"#));
/// A variable or a field, with any fields of it.
static PATH: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\pL_$][\w$]*(\.[\w$]+)*"));

/// Returns whether a survivor only takes away a guard or a shortcut.
pub(super) fn is_defensive(mutant: &MutantResult) -> bool {
    let (code, replacement) = (mutant.original(), mutant.replacement.trim());
    match mutant.operator {
        Operator::Condition => is_defensive_condition(mutant),
        Operator::Operand => {
            let removed = removed_operand(code, replacement);
            NULL_CHECK.is_match(removed) || FALLBACK.is_match(removed) || guards_use(code, removed)
        }
        Operator::Logical => code.replace("?.", ".") == replacement.replace("?.", "."),
        _ => false,
    }
}

/// Returns whether a condition only checks for a missing value, or is a shortcut that the tests do as well without.
fn is_defensive_condition(mutant: &MutantResult) -> bool {
    let condition = mutant.original();
    match mutant.verdict.diagnosis {
        Some(Diagnosis::NeverInfected) => NULL_CHECK.is_match(condition) || guards_field_access(mutant),
        Some(Diagnosis::Unnoticed) => {
            let has_other_value = mutant.verdict.evidence.as_ref().is_some_and(|it| it.lost_in.is_none());
            !has_other_value
                && (NULL_CHECK.is_match(condition) || EMPTY_CHECK.is_match(condition) || guards_cache(mutant))
        }
        _ => false,
    }
}

/// Returns whether a condition on one variable shares its line with a field of it, as in `user.name if user else None`.
fn guards_field_access(mutant: &MutantResult) -> bool {
    let line = mutant.source.line_text(mutant.line());
    line.len() <= MAX_LINE_LENGTH
        && PATH
            .find_iter(line)
            .any(|path| path.as_str().strip_prefix(mutant.original()).is_some_and(|it| it.starts_with('.')))
}

/// Returns whether the line after a condition on one variable returns that variable or gives it a value.
fn guards_cache(mutant: &MutantResult) -> bool {
    let (source, name) = (&mutant.source, mutant.original().trim_start_matches("not ").trim_start_matches('!'));
    let next = source.line_text(source.line_count().min(mutant.line() + 1)).trim();
    next.trim_end_matches(';').strip_prefix("return ") == Some(name) || next.split(" = ").next() == Some(name)
}

/// Returns whether an expression checks a variable and then reads it or a field of it, as `key && trim(key)` does.
fn guards_use(code: &str, variable: &str) -> bool {
    let after_check = code.strip_prefix(variable).map(str::trim_start);
    let Some(guarded) = after_check.and_then(|it| it.strip_prefix("&&").or(it.strip_prefix("and "))) else {
        return false;
    };
    let before_strings = guarded.split(['"', '\'']).next().unwrap_or_default();
    let mut rests = PATH.find_iter(before_strings).filter_map(|path| path.as_str().strip_prefix(variable));
    rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn removed_operand<'a>(whole: &'a str, kept: &str) -> &'a str {
    let rest = whole.strip_prefix(kept).or_else(|| whole.strip_suffix(kept)).unwrap_or_default().trim();
    let without = |operator| rest.strip_prefix(operator).or_else(|| rest.strip_suffix(operator));
    ["&&", "||", "and ", " and", "or ", " or"].into_iter().find_map(without).unwrap_or(rest).trim()
}
