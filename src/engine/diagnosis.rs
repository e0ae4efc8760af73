//! Diagnoses why the tests missed a survivor, and words the advice on the test that is missing.

use crate::model::{Diagnosis, Infection, Mutant, Operands, Operator, Reach, Shape, Span};

/// The advice for a survivor of the plain engine, which has no trace.
pub const UNTRACED_ADVICE: &str = "The whole suite passed with this change. Add a test that fails with it.";

/// Returns a survivor's diagnosis and advice. `may_show` says whether a value that a comparison saw may be printed.
pub fn diagnose(mutant: &Mutant, reach: &Reach, may_show: impl Fn(f64) -> bool) -> (Diagnosis, String) {
    let (runs, them) = match reach.tests.len() {
        0 if reach.required_tests.is_none() => {
            return (Diagnosis::NotReached, "No test runs this code. Test it, or delete it.".to_owned());
        }
        0 => ("This runs before the tests".to_owned(), ""),
        1 => ("1 test runs this".to_owned(), " to that test"),
        count => (format!("{count} tests run this"), " to one of them"),
    };
    match reach.infection {
        Infection::Never(operands) => {
            (Diagnosis::NeverInfected, format!("{runs}, {}", missing_input(mutant, operands, may_show)))
        }
        Infection::Possible => {
            let remedy = needed_input(mutant).unwrap_or_else(|| format!("Add {}{them}.", missing_check(mutant)));
            (Diagnosis::Unnoticed, format!("{runs}, and nothing fails. {remedy}"))
        }
    }
}

/// Returns the advice for a mutant that only a certain input tells from the original.
pub fn needed_input(mutant: &Mutant) -> Option<String> {
    if is_threshold(mutant) {
        Some(format!("Add a case that tells a limit of {} from {}.", mutant.original(), mutant.replacement.trim()))
    } else if let Some(sides) = equal_sides(mutant) {
        Some(format!("Add a case with {sides}, and assert on its result."))
    } else if mutant.function.as_ref().is_some_and(|it| mutant.span.end <= it.body.start) {
        Some("Add a call that relies on this default.".to_owned())
    } else {
        match mutant.operator {
            Operator::Operand => Some("Add a case that only the removed operand decides.".to_owned()),
            Operator::Range => Some("Add a case in which the element at this end of the range matters.".to_owned()),
            Operator::Jump => Some("Add a case in which the loop has more elements that matter after this.".to_owned()),
            Operator::Regex => Some("Add a text that only one of the two patterns matches.".to_owned()),
            _ => None,
        }
    }
}

/// Returns whether the mutant changes a number beside `<`, `<=`, `>` or `>=`. Its test lacks an input, not an assertion.
fn is_threshold(mutant: &Mutant) -> bool {
    let text = &mutant.source.text;
    let neighbours =
        [text[..mutant.span.start].split_whitespace().next_back(), text[mutant.span.end..].split_whitespace().next()];
    mutant.operator == Operator::Literal
        && mutant.original().starts_with(|first: char| first.is_ascii_digit())
        && neighbours.iter().any(|word| matches!(word, Some("<" | "<=" | ">" | ">=")))
}

fn on_one_line(mutant: &Mutant, span: Span) -> String {
    mutant.source.slice(span).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Describes the only input that tells a boundary mutant from the original.
fn equal_sides(mutant: &Mutant) -> Option<String> {
    let comparison = mutant.comparison.filter(|_| mutant.operator == Operator::Boundary)?;
    Some(format!("{} == {}", on_one_line(mutant, comparison.left), on_one_line(mutant, comparison.right)))
}

fn missing_input(mutant: &Mutant, operands: Option<Operands>, may_show: impl Fn(f64) -> bool) -> String {
    let text = |span| on_one_line(mutant, span);
    match (mutant.operator, mutant.comparison) {
        (Operator::Boundary, Some(comparison)) => {
            let (left, right) = (text(comparison.left), text(comparison.right));
            let sides = operands.into_iter().flat_map(|seen| [(&left, seen.left), (&right, seen.right)]);
            let variable = sides
                .filter(|(side, _)| !side.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit()));
            let shown = variable.filter(|(_, (least, greatest))| may_show(*least) && may_show(*greatest));
            let seen: Vec<String> = shown.map(|(side, range)| format!("{side} was {}", values(range))).collect();
            let seen = if seen.is_empty() { String::new() } else { format!(" ({})", seen.join(", ")) };
            format!("never with {left} == {right}{seen}. Add the boundary case.")
        }
        (Operator::Condition, _) => {
            let (always, never) =
                if mutant.replacement.trim().eq_ignore_ascii_case("true") { (true, false) } else { (false, true) };
            format!("and {} is always {always}. Add a case in which it is {never}.", text(mutant.span))
        }
        _ => "and the change never gives another value. Add an input that tells the two apart.".to_owned(),
    }
}

fn values((least, greatest): (f64, f64)) -> String {
    let number = |value: f64| if value.abs() < 1e16 { format!("{value}") } else { format!("{value:.2e}") };
    if least == greatest { number(least) } else { format!("{} to {}", number(least), number(greatest)) }
}

fn missing_check(mutant: &Mutant) -> &'static str {
    match mutant.shape {
        Shape::Body => "an assertion on what this function does",
        Shape::Returned => "an assertion on what it returns",
        Shape::Statement | Shape::Assignment => "an assertion on this statement's effect",
        Shape::Arm => "an assertion on what is special about this case",
        Shape::Condition => "an assertion that tells the branches apart",
        Shape::Expression => "an assertion that depends on this value",
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::model::{Comparison, Source};

    fn advice(operator: Operator, replacement: &str, infection: Infection) -> (Diagnosis, String) {
        let mutant = Mutant {
            id: String::new(),
            source: Arc::new(Source::new("a", "age >= 18")),
            operator,
            span: Span::new(0, 9),
            replacement: replacement.to_owned(),
            shape: Shape::Condition,
            function: None,
            comparison: Some(Comparison { left: Span::new(0, 3), operator: Span::new(4, 6), right: Span::new(7, 9) }),
            skip: None,
        };
        diagnose(&mutant, &Reach { tests: vec![0], infection, ..Reach::default() }, |value| value != 4711.0)
    }

    #[test]
    fn a_boundary_names_the_value_that_was_never_tried() {
        let seen = Infection::Never(Some(Operands { left: (12.0, 30.0), right: (18.0, 18.0) }));
        let expected = "1 test runs this, never with age == 18 (age was 12 to 30). Add the boundary case.";
        assert_eq!(advice(Operator::Boundary, "age > 18", seen), (Diagnosis::NeverInfected, expected.to_owned()));
    }

    #[test]
    fn a_range_is_left_out_unless_both_its_ends_may_be_shown() {
        let seen = Infection::Never(Some(Operands { left: (12.0, 4711.0), right: (18.0, 18.0) }));
        let expected = "1 test runs this, never with age == 18. Add the boundary case.";
        assert_eq!(advice(Operator::Boundary, "age > 18", seen).1, expected);
    }

    #[test]
    fn a_boundary_that_was_met_asks_for_an_assertion_there() {
        let (_, advice) = advice(Operator::Boundary, "age > 18", Infection::Possible);
        assert!(advice.ends_with("Add a case with age == 18, and assert on its result."), "{advice}");
    }

    #[test]
    fn a_condition_names_the_branch_that_was_never_taken() {
        let (_, advice) = advice(Operator::Condition, "False", Infection::Never(None));
        assert!(advice.ends_with("age >= 18 is always false. Add a case in which it is true."), "{advice}");
    }
}
