//! Finds a test's code in its file and judges its assertions, for `polymut tests`.

use std::collections::{HashMap, HashSet};

use regex::Regex;
use tree_sitter::Node;

use crate::model::{Source, Span, TestSmell};
use crate::mutate::{self, NodeKinds, Syntax, descendants, self_and_ancestors, span_of};

/// How a language writes tests and assertions.
/// The patterns are matched against a call or a statement, with its white space reduced to single spaces.
pub struct TestStyle {
    /// Describes this node if it defines a test, or a function that could be one.
    pub definition: for<'a> fn(Node<'a>, &Source) -> Option<Definition<'a>>,
    /// Any assertion.
    pub assertion: Regex,
    /// An assertion that only checks that a value exists.
    pub existence: Regex,
    /// An assertion on a spy, a call count or a snapshot.
    pub interaction: Regex,
    /// Returns the file in which a source file's first test would usually go.
    pub usual_file: fn(&str) -> String,
}

/// The definition of a test in a syntax tree.
pub struct Definition<'a> {
    pub node: Node<'a>,
    /// A pattern that matches the end of the runner's name for the test, and for each of its parametrised cases.
    pub name: String,
    /// The names of the classes, modules or suites around the test.
    pub scopes: Vec<String>,
    /// Whether the test declares outside its body that it must fail.
    pub expects_failure: bool,
}

/// The tests of one file.
pub struct WrittenTests(Vec<WrittenTest>);

/// One test as its source file has it.
pub struct WrittenTest {
    name: Regex,
    scopes: Vec<String>,
    pub line: usize,
    pub span: Span,
    pub smell: Option<TestSmell>,
}

impl WrittenTest {
    /// Returns whether both are the same test, as two versions of a file have it.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.name.as_str() == other.name.as_str() && self.scopes == other.scopes
    }
}

impl WrittenTests {
    /// Finds the tests in a file.
    pub fn read(style: &TestStyle, syntax: &dyn Syntax, source: &Source) -> Self {
        let (tree, kinds) = (mutate::parse(syntax, source), syntax.node_kinds());
        let named = |node| Some((source.slice(span_of(Node::child_by_field_name(&node, kinds.fields.name)?)), node));
        let is_function = |node: &Node| {
            let has_body =
                |node: Node| node.child_by_field_name(kinds.fields.body).is_some() && !kinds.classes.contains(node);
            has_body(*node) || node.child_by_field_name(kinds.fields.value).is_some_and(has_body)
        };
        let helpers = descendants(tree.root_node()).filter(is_function).filter_map(named).collect();
        let reader = AssertionReader { style, kinds, source, helpers };
        let read = |Definition { node, name, scopes, expects_failure }| {
            let smell = reader.smell(node).filter(|_| !expects_failure);
            Some(WrittenTest {
                name: Regex::new(&format!("(?s){name}$")).ok()?,
                scopes,
                line: node.start_position().row + 1,
                span: span_of(node),
                smell,
            })
        };
        Self(
            descendants(tree.root_node())
                .filter_map(|node| (style.definition)(node, source))
                .filter_map(read)
                .collect(),
        )
    }

    /// Finds a test by the runner's name for it. A test may be inherited, so its scopes only break ties.
    pub fn find(&self, name: &str) -> Option<&WrittenTest> {
        let fit = |test: &&WrittenTest| {
            let (inside, outside): (Vec<_>, Vec<_>) = test.scopes.iter().partition(|scope| name.contains(*scope));
            (outside.is_empty(), inside.iter().map(|scope| scope.len()).sum::<usize>(), test.name.as_str().len())
        };
        self.0.iter().filter(|test| test.name.is_match(name)).max_by_key(fit)
    }

    /// Returns whether any of the tests has an assertion.
    pub fn assert_anything(&self) -> bool {
        self.0.iter().any(|test| test.smell != Some(TestSmell::AssertsNothing))
    }

    /// Returns whether this test is among them.
    pub fn holds(&self, test: &WrittenTest) -> bool {
        self.0.iter().any(|own| own.is_same_as(test))
    }
}

struct AssertionReader<'a> {
    style: &'a TestStyle,
    kinds: &'a NodeKinds,
    source: &'a Source,
    /// The file's functions, whose assertions count for the tests that call them.
    helpers: HashMap<&'a str, Node<'a>>,
}

impl<'a> AssertionReader<'a> {
    fn smell(&self, test: Node<'a>) -> Option<TestSmell> {
        let assertions = self.assertions(test);
        let is_interaction = |text: &String| self.style.interaction.is_match(text);
        if assertions.is_empty() {
            Some(TestSmell::AssertsNothing)
        } else if !assertions.iter().all(|text| is_interaction(text) || self.style.existence.is_match(text)) {
            None
        } else {
            Some(if assertions.iter().any(is_interaction) {
                TestSmell::ChangeDetector
            } else {
                TestSmell::AssertsOnlyExistence
            })
        }
    }

    fn assertions(&self, test: Node<'a>) -> Vec<String> {
        let (mut assertions, mut unvisited, mut seen) = (Vec::new(), vec![test], HashSet::from([test.id()]));
        while let Some(node) = unvisited.pop() {
            if node != test && self.kinds.calls.contains(node) {
                let text = self.source.slice(span_of(node)).split_whitespace().collect::<Vec<_>>().join(" ");
                let callee = text.split('(').next().and_then(|path| path.rsplit(['.', ':']).next());
                match callee.and_then(|name| self.helpers.get(name)) {
                    Some(helper) => unvisited.extend(seen.insert(helper.id()).then_some(*helper)),
                    None if self.style.assertion.is_match(&text) => {
                        assertions.push(text);
                        continue;
                    }
                    None => {}
                }
            }
            unvisited.extend(node.named_children(&mut node.walk()));
        }
        assertions
    }
}

/// Describes a test that is a named function. `NAME` in the pattern stands for that name,
/// and the enclosing nodes of these `kinds` are its scopes. It is for grammars whose field for that is `name`.
pub fn named_definition<'a>(node: Node<'a>, source: &Source, kinds: &[&str], pattern: &str) -> Option<Definition<'a>> {
    let name = |node: Node| Some(source.slice(span_of(node.child_by_field_name("name")?)).to_owned());
    let around = self_and_ancestors(node).skip(1).filter(|outer| kinds.contains(&outer.kind()));
    let scopes = around.filter_map(name).collect();
    Some(Definition {
        node,
        name: pattern.replace("NAME", &regex::escape(&name(node)?)),
        scopes,
        expects_failure: false,
    })
}

#[cfg(test)]
pub use testing::smells;

#[cfg(test)]
mod testing {
    use super::*;

    /// Returns the smell of each of these tests, for the languages' own tests.
    pub fn smells(
        language: &dyn crate::adapter::Language,
        path: &str,
        text: &str,
        names: &[&str],
    ) -> Vec<Option<TestSmell>> {
        let tests = WrittenTests::read(language.test_style(), language.syntax(), &Source::new(path, text));
        names.iter().map(|name| tests.find(name).unwrap_or_else(|| panic!("{name} is not found")).smell).collect()
    }
}
