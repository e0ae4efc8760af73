//! Leaves out the tests that a mutant does not infect: those in which it would give the original's value each time.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Mutant, Operator, Reach, TestId, pattern};

/// Matches a condition that only compares variables and literals, so that leaving it out has no effect of its own.
static SIMPLE_CONDITION: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(?:[\w\s$!<>'"]|[<>!=]==?|&&|\|\|)*$"#));
static TOKEN_WITH_EFFECT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"<<|>>|\b(?:await|yield|new|delete|in|let|instanceof)\b"));

/// Removes from the `likeliest` killers of a mutant those that cannot kill it. One test always stays,
/// since only a trial shows that the mutant compiles.
///
/// If an unfiltered run will follow, that decides, so the mutant may have side effects that no probe sees.
pub fn remove_uninfected(mutant: &Mutant, reach: &Reach, runs_unfiltered: bool, likeliest: &mut Vec<TestId>) {
    if runs_unfiltered || changes_only_a_value(mutant) {
        let first = likeliest.first().copied();
        likeliest.retain(|&test| Some(test) == first || reach.may_infect(test));
    }
}

/// Returns whether a mutant evaluates all that the original does.
fn changes_only_a_value(mutant: &Mutant) -> bool {
    match mutant.operator {
        Operator::Boundary | Operator::Arithmetic | Operator::Bitwise => true,
        Operator::Condition => is_simple_condition(mutant.original()),
        _ => false,
    }
}

fn is_simple_condition(text: &str) -> bool {
    SIMPLE_CONDITION.is_match(text) && !TOKEN_WITH_EFFECT.is_match(text)
}

#[cfg(test)]
mod tests {
    use super::is_simple_condition;

    #[test]
    fn a_condition_is_simple_if_it_only_compares_variables_and_literals() {
        for simple in ["a", "!a && b >= 3", "kind === 'x' || n != 0", "a is not None and b < c"] {
            assert!(is_simple_condition(simple), "{simple}");
        }
        for other in [
            "f()",
            "a.b",
            "a[0]",
            "a = b",
            "n++ > 0",
            "n >>= 1",
            "await a",
            "a in b",
            "let A = b",
            "a / b > 0",
            "`${a}`",
        ] {
            assert!(!is_simple_condition(other), "{other}");
        }
    }
}
