//! Finds the `cfg` conditions under which a place in a file is compiled, and evaluates them.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Tree;

use super::macro_definitions::MacroDefinitions;
use super::macro_forms::MacroForm;
use super::macros::{self, MacroLevel};
use super::{attributes, tree};
use crate::model::{Source, Span, pattern};

/// Matches the tokens of a predicate, and comments.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r#"//.*|(?s:/\*.*?\*/)|"[^"]*"|\w+|[(),=]"#));

/// A file with the macro calls around some places opened.
pub struct OpenedFile<'a> {
    source: &'a Source,
    closed: Tree,
    levels: Vec<MacroLevel>,
}

impl<'a> OpenedFile<'a> {
    /// Parses a file, and opens the calls that hold any of these places.
    pub fn around(source: &'a Source, places: &[Span]) -> Self {
        let closed = tree::parse(source);
        let holds_a_place = |call: Span| places.iter().any(|place| call.contains(*place) && call != *place);
        Self { source, levels: macros::open(&closed, source, holds_a_place, |_| true), closed }
    }

    /// Returns the tree in which all of those calls are open.
    pub fn tree(&self) -> &Tree {
        self.levels.last().map_or(&self.closed, |level| &level.tree)
    }

    /// Returns every `cfg(…)` that must hold for a place to be compiled. The outermost comes first, since it may guard
    /// a `cfg` that only some compilers know.
    pub fn conditions(&self, place: Span, definitions: &MacroDefinitions) -> Vec<String> {
        let in_tree = |tree| attributes::cfg_conditions(tree::node_at(tree, place), self.source).into_iter().rev();
        let mut conditions: Vec<&str> = in_tree(&self.closed).collect();
        for level in &self.levels {
            let Some(call) = level.calls.iter().find(|call| call.tokens.contains(place)) else { break };
            conditions.extend(definitions.conditions_of(call).iter().map(String::as_str));
            if let MacroForm::Branches(branches) = &call.form {
                let touched =
                    branches.iter().filter(|(code, _)| Span::new(code.start - 1, code.end + 1).contains(place));
                conditions.extend(touched.map(|(_, condition)| condition.as_str()));
            }
            let inner = Vec::from_iter(in_tree(&level.tree).filter(|it| !conditions.contains(it)));
            conditions.extend(inner);
        }
        conditions.into_iter().map(str::to_owned).collect()
    }
}

/// The predicate of a `cfg` attribute.
#[derive(Debug, PartialEq, Eq)]
pub enum CfgPredicate {
    All(Vec<Self>),
    Any(Vec<Self>),
    /// None of these holds.
    Not(Vec<Self>),
    /// A name such as `unix`, or a name with a value such as `feature = "std"`.
    Setting(String, Option<String>),
}

impl CfgPredicate {
    /// Parses `cfg(…)` attributes, all of which must hold.
    pub fn parse(conditions: &[String]) -> Self {
        let tokens = conditions.iter().flat_map(|text| TOKEN.find_iter(text)).map(|token| token.as_str());
        Self::All(Self::parse_list(&mut tokens.filter(|token| !token.starts_with('/')).peekable()))
    }

    fn parse_list<'a>(tokens: &mut std::iter::Peekable<impl Iterator<Item = &'a str>>) -> Vec<Self> {
        let mut list = Vec::new();
        while let Some(name) = tokens.next().filter(|token| *token != ")") {
            list.push(match (name, tokens.next_if(|token| matches!(*token, "(" | "="))) {
                (",", _) => continue,
                ("cfg" | "all", Some("(")) => Self::All(Self::parse_list(tokens)),
                ("any", Some("(")) => Self::Any(Self::parse_list(tokens)),
                ("not", Some("(")) => Self::Not(Self::parse_list(tokens)),
                ("true", None) => Self::All(Vec::new()),
                ("false", None) => Self::Any(Vec::new()),
                (_, Some("=")) => {
                    Self::Setting(name.to_owned(), tokens.next().map(|it| it.trim_matches('"').to_owned()))
                }
                (_, arguments) => {
                    arguments.inspect(|_| _ = Self::parse_list(tokens));
                    Self::Setting(name.to_owned(), None)
                }
            });
        }
        list
    }

    /// Returns whether the predicate holds, or `None` if that depends on a setting which `known` has no answer for.
    pub fn holds(&self, known: &impl Fn(&str, Option<&str>) -> Option<bool>) -> Option<bool> {
        let has = |parts: &[Self], wanted: bool| {
            let answers = Vec::from_iter(parts.iter().map(|part| part.holds(known)));
            if answers.contains(&Some(wanted)) { Some(true) } else { (!answers.contains(&None)).then_some(false) }
        };
        match self {
            Self::All(parts) => has(parts, false).map(|has_false| !has_false),
            Self::Any(parts) => has(parts, true),
            Self::Not(parts) => has(parts, true).map(|has_true| !has_true),
            Self::Setting(name, value) => known(name, value.as_deref()),
        }
    }

    /// Returns whether the predicate can hold, but only in a build of tests.
    pub fn is_only_for_tests(&self) -> bool {
        self.holds(&|_, _| None).is_none()
            && self.holds(&|name, _| is_test_setting(name).then_some(false)) == Some(false)
    }

    /// Returns the features that the predicate wants to be on, or else those that it wants to be off.
    pub fn features(&self, are_on: bool) -> Vec<&str> {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(|part| part.features(are_on)).collect(),
            Self::Not(parts) => parts.iter().flat_map(|part| part.features(!are_on)).collect(),
            Self::Setting(name, value) => Vec::from_iter(value.as_deref().filter(|_| are_on && name == "feature")),
        }
    }
}

/// Returns whether only a build of tests has the setting with this name.
pub fn is_test_setting(name: &str) -> bool {
    matches!(name, "test" | "doctest")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_predicate_is_only_for_tests_if_nothing_else_can_make_it_hold() {
        let predicates = [
            ("cfg(all(any(unix, windows), /* why */ test))", true),
            ("cfg(any(test, doctest))", true),
            ("cfg(any(test, feature = \"test\"))", false),
            ("cfg(not(test))", false),
            ("cfg(any())", false),
        ];
        for (text, expected) in predicates {
            assert_eq!(CfgPredicate::parse(&[text.to_owned()]).is_only_for_tests(), expected, "{text}");
        }
    }

    #[test]
    fn conditions_come_from_attributes_branches_and_the_macros_that_add_them() {
        let text = "macro_rules! net { ($($item:item)*) => { $(#[cfg(feature = \"net\")] #[inline] $item)* }; }
            #[cfg(a)] net! { struct S; cfg_if! { if #[cfg(b)] {} else if #[cfg(c)] { fn f() { cfg_select! {
                d => 1,
                _ => { #[cfg(e)] here(); }
            } } } } }";
        let (source, at) = (Source::new("a.rs", text), text.find("here").unwrap());
        let definitions = MacroDefinitions::of([Source::new("a.rs", text)].into_iter());
        let place = Span::new(at, at + 4);
        assert_eq!(
            OpenedFile::around(&source, &[place]).conditions(place, &definitions),
            ["cfg(a)", "cfg(feature = \"net\")", "cfg(all(not(b), c))", "cfg(not(d))", "cfg(e)"]
        );
    }
}
