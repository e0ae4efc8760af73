//! Checks the invariants that hold for every mutant of every language. The languages' own tests use it.

use std::collections::HashSet;
use std::sync::Arc;

use super::generate::mutate;
use super::node_kinds::{FieldNames, NodeKinds};
use super::syntax::Syntax;
use crate::model::{Mutant, Source};

/// Returns the mutants of a text. Panics unless each one parses, differs from the original and from all others, and
/// keeps its id when lines are added above it and when line breaks become CRLF.
pub fn checked_mutants(syntax: &dyn Syntax, path: &str, text: &str) -> Vec<Mutant> {
    let mutation_of = |text: &str| mutate(syntax, &Arc::new(Source::new(path, text))).unwrap();
    let ids = |mutants: &[Mutant]| mutants.iter().map(|mutant| mutant.id.clone()).collect::<Vec<_>>();
    let original = mutation_of(text);
    let mut programs = HashSet::from([text.to_owned()]);
    for mutant in &original.mutants {
        let program = mutant.mutated_text();
        assert!(mutation_of(&program).unparsed.len() <= original.unparsed.len(), "does not parse:\n{program}");
        assert!(programs.insert(program), "{} repeats the original or another mutant", describe(mutant));
    }
    assert_eq!(ids(&original.mutants).iter().collect::<HashSet<_>>().len(), original.mutants.len());
    for variant in [format!("\n\n{text}"), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        assert_eq!(ids(&mutation_of(&variant).mutants), ids(&original.mutants), "the ids differ in:\n{variant}");
    }
    original.mutants
}

/// Describes a mutant as `operator: original -> replacement`, followed by the reason if it is skipped.
pub fn describe(mutant: &Mutant) -> String {
    let skip = mutant.skip.as_ref().map(|skip| format!(" [{skip}]")).unwrap_or_default();
    format!("{}: {} -> {}{skip}", mutant.operator.name(), mutant.original(), mutant.replacement)
}

/// Panics unless each name in the language's [`NodeKinds`] is known to its grammar for at least one of these files.
pub fn assert_node_kinds_exist(syntax: &dyn Syntax, paths: &[&str]) {
    let grammars = || paths.iter().map(|path| &syntax.grammar(&Source::new(*path, "")).language);
    // No `..` here, so that a new field cannot be left unchecked.
    let NodeKinds {
        comments,
        statements,
        statement_lists,
        blocks,
        expression_statements,
        parentheses,
        conditionals,
        loops_and_functions,
        calls,
        classes,
        annotations,
        annotation_prefix: _,
        annotation_lists,
        comment_wrappers,
        fields,
        keywords,
    } = syntax.node_kinds();
    let sets = [
        comments,
        statements,
        statement_lists,
        blocks,
        expression_statements,
        parentheses,
        conditionals,
        loops_and_functions,
        calls,
        classes,
        annotations,
        annotation_lists,
        comment_wrappers,
    ];
    for kind in sets.iter().flat_map(|set| set.0) {
        assert!(grammars().any(|grammar| grammar.id_for_node_kind(kind, true) != 0), "no node kind is named {kind}");
    }
    let FieldNames { name, body, value, operator, condition, consequence, alternative } = fields;
    for field in [name, body, value, operator, condition, consequence, alternative] {
        assert!(grammars().all(|grammar| grammar.field_id_for_name(field).is_some()), "no field is named {field}");
    }
    let prefixes = [keywords.else_prefix, keywords.return_prefix].map(|prefix| prefix.trim_end_matches([' ', ':']));
    for keyword in keywords.exits.iter().chain(&prefixes) {
        assert!(grammars().all(|grammar| grammar.id_for_node_kind(keyword, false) != 0), "{keyword} is no keyword");
    }
}

/// Returns the replacements of the operators that are off by default, for a text that [`checked_mutants`] accepts.
pub fn optional_replacements(syntax: &dyn Syntax, path: &str, text: &str) -> Vec<String> {
    checked_mutants(syntax, path, text)
        .into_iter()
        .filter(|it| !it.operator.is_default())
        .map(|it| it.replacement)
        .collect()
}
