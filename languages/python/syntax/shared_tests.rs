//! Tests what `src/mutate` does for every language, with Python as the example.

use std::sync::Arc;

use super::grammar::PythonSyntax;
use crate::model::{Mutant, Operator, Source};
use crate::mutate::invariants::{checked_mutants, describe};
use crate::mutate::{MAX_NESTING_DEPTH, TooDeep, mutate};

fn by(operator: Operator, text: &str) -> Vec<Mutant> {
    let all = checked_mutants(&PythonSyntax, "fleet/src/fleet/service.py", text);
    all.into_iter().filter(|mutant| mutant.operator == operator).collect()
}

fn shown(operator: Operator, text: &str) -> Vec<String> {
    by(operator, text).iter().map(describe).collect()
}

/// Users' decisions name mutants by their ids, so no release may change one.
#[test]
fn an_id_is_as_it_was_released() {
    let text = "def needs_service(kilometres):\n    return kilometres >= 800\n";
    assert_eq!(by(Operator::Boundary, text)[0].id, "94d7085ae3d6");
}

#[test]
fn only_a_body_keeps_its_id_when_its_code_changes() {
    let id = |operator, call: &str| by(operator, &format!("def f():\n    {call}\n    h()\n"))[0].id.clone();
    assert_eq!(id(Operator::Body, "a()"), id(Operator::Body, "b()"));
    assert_ne!(id(Operator::Statement, "a()"), id(Operator::Statement, "b()"));
}

#[test]
fn a_mutant_knows_the_functions_around_it() {
    let text = "a + 1\ndef outer():\n    def inner():\n        return b + 1\n    return c + 1\nd + 1\n";
    let names = |mutant: &Mutant| Vec::from_iter(mutant.functions().map(|it| it.name.as_str())).join(" in ");
    assert_eq!(Vec::from_iter(by(Operator::Arithmetic, text).iter().map(names)), ["", "inner in outer", "outer", ""]);
}

#[test]
fn forks_count_for_their_named_function_and_a_guard_belongs_to_its_error() {
    let text = "def f(a):\n    if a or b:\n        g()\n        raise E\n    if c:\n        return lambda: d and e\n\ndef g():\n    pass\n";
    let source = Arc::new(Source::new("a.py", text));
    let file = mutate(&PythonSyntax, &source).unwrap().file_result(&PythonSyntax, &source);
    assert_eq!(Vec::from_iter(file.functions.iter().map(|it| (&*it.name, it.complexity))), [("f", 5), ("g", 1)]);
    let paths = Vec::from_iter(file.error_paths.iter().map(|path| source.slice(*path)));
    assert_eq!(paths, ["if a or b:\n        g()\n        raise E"]);
}

#[test]
fn a_tree_that_is_too_deep_is_refused() {
    let nested = |depth| {
        let source = Source::new("a.py", format!("\nx = {}1{}\n", "(".repeat(depth), ")".repeat(depth)));
        mutate(&PythonSyntax, &Arc::new(source)).err()
    };
    // The statement, the assignment and the number take three levels.
    assert_eq!([MAX_NESTING_DEPTH - 3, MAX_NESTING_DEPTH - 2].map(nested), [None, Some(TooDeep { line: 2 })]);
}

#[test]
fn code_beside_a_syntax_error_is_still_mutated() {
    let source = Arc::new(Source::new("a.py", "a = b + c\nd = [e + f, ?? g]\nif h - i: j(k * (l, ?), m)\n"));
    let mutation = mutate(&PythonSyntax, &source).unwrap();
    let sums = mutation.mutants.iter().filter(|mutant| mutant.operator == Operator::Arithmetic).map(Mutant::original);
    assert_eq!(Vec::from_iter(sums), ["b + c", "e + f", "h - i"]);
    assert_eq!(Vec::from_iter(mutation.unparsed.iter().map(|part| source.line_of(part.start))), [2, 3]);
}

#[test]
fn a_marker_covers_its_line_or_the_next_statement() {
    let text = "a + 1  # polymut: skip own\nb + 1\nif c:\n    # polymut: skip\n    (d\n     + 1)\n    e + 1\n";
    let skips = by(Operator::Arithmetic, text).into_iter().map(|it| it.skip.map(|skip| skip.to_string()));
    let expected = [Some("skipped: own"), None, Some("skipped: no reason given"), None];
    assert_eq!(Vec::from_iter(skips), expected.map(|skip| skip.map(String::from)));
}

#[test]
fn a_marker_outranks_arid_code() {
    let skipped = shown(Operator::Literal, "raise ValueError('a b')  # polymut: skip mine\n");
    assert_eq!(skipped, ["literal: 'a b' -> '' [skipped: mine]"]);
}

#[test]
fn a_replacement_does_not_fuse_with_its_neighbours() {
    let mutated = |operator, text| by(operator, text)[0].mutated_text();
    assert_eq!(mutated(Operator::Negation, "def f(): return~x\n"), "def f(): return x\n");
    assert_eq!(mutated(Operator::Negation, "a = b-~-c\n"), "a = b- -c\n");
    assert_eq!(mutated(Operator::Negation, "a = b*~c\n"), "a = b*c\n");
}

#[test]
fn a_number_keeps_its_base() {
    let next = |number: &str| by(Operator::Literal, &format!("a = {number}\n"))[0].replacement.clone();
    assert_eq!(["0o17", "0b11", "0x1f", "19"].map(next), ["0o20", "0b100", "0x20", "20"]);
}

#[test]
fn operators_of_python_alone_have_their_twins() {
    let swapped = |operator, text: &str| by(operator, &format!("a {text} b\n"))[0].replacement.clone();
    assert_eq!(["is", "in"].map(|it| swapped(Operator::Comparison, it)), ["a is not b", "a not in b"]);
    assert_eq!(swapped(Operator::Arithmetic, "//"), "a * b");
    assert_eq!(swapped(Operator::Assignment, "//="), "a *= b");
}
