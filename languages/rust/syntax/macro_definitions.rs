//! Tells which macros pass their arguments on unchanged, and which `cfg` they add.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::macro_forms::{LAZY_STATIC_MACROS, MacroCall, MacroForm};
use super::tree;
use crate::model::{Source, pattern};
use crate::mutate::{child_nodes, descendants, span_of};

/// The standard macros that only evaluate the expressions which they are given.
const EVALUATING_MACROS: &[&str] = &["format", "format_args", "matches", "print", "println", "vec", "write", "writeln"];
/// The crates of the macros that are known by their names.
const KNOWN_CRATES: &[&str] = &["alloc", "core", "lazy_static", "std"];

/// Matches a rule's pattern that takes any tokens.
static ANY_TOKENS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^.\s*\$\(\s*\$\w+\s*:\s*tt\s*\)\s*[*+]\s*.$"));
static MACRO_CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w\s*!\s*[(\[{]"));
/// Matches an expansion that only puts attributes before each item.
static ATTRIBUTED_ITEMS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^.\s*(\$\()?\s*(#\[[^\]]*\]\s*)*\$\w+\s*(\)\s*[*+])?\s*.$"));
static CONDITION: LazyLock<Regex> = LazyLock::new(|| pattern(r"#\[\s*(?:(cfg\s*\([^\]$]*\))|test)\s*\]"));

/// The `macro_rules!` of a workspace, by name.
#[derive(Default)]
pub struct MacroDefinitions(HashMap<String, Vec<MacroDefinition>>);

struct MacroDefinition {
    /// Whether it passes whole items on, and neither looks into them nor hands them to another macro.
    wraps_items: bool,
    /// The `cfg(…)` attributes that it puts before each item.
    conditions: Vec<String>,
}

impl MacroDefinitions {
    /// Collects the definitions in these files.
    pub fn of(sources: impl Iterator<Item = Source>) -> Self {
        let mut definitions = Self::default();
        for source in sources.filter(|source| source.text.contains("macro_rules")) {
            let tree = tree::parse(&source);
            for node in descendants(tree.root_node()).filter(|node| node.kind() == "macro_definition") {
                let name = node.child_by_field_name("name").map_or("", |name| source.slice(span_of(name)));
                definitions.0.entry(name.to_owned()).or_default().push(MacroDefinition::read(node, &source));
            }
        }
        definitions
    }

    /// Returns whether the code in a call means what it would outside, so that it may hold switches and probes.
    /// Any other macro might turn its arguments into text, or choose a rule by their tokens.
    pub fn is_transparent(&self, call: &MacroCall) -> bool {
        let first = call.path.trim_start_matches("::").split_once("::").map(|(first, _)| first);
        let is_known =
            |names: &[&str]| names.contains(&call.name()) && first.is_none_or(|it| KNOWN_CRATES.contains(&it));
        match (&call.form, self.0.get(call.name())) {
            (MacroForm::Branches(_), _) => true,
            (MacroForm::Items, Some(definitions)) => definitions.iter().all(|definition| definition.wraps_items),
            (MacroForm::Items, None) => is_known(LAZY_STATIC_MACROS),
            (MacroForm::Expressions, None) => is_known(EVALUATING_MACROS),
            (MacroForm::Expressions | MacroForm::Statements, _) => false,
        }
    }

    /// Returns the `cfg(…)` attributes that a macro is known to put before the items in this call.
    pub fn conditions_of(&self, call: &MacroCall) -> &[String] {
        match self.0.get(call.name()).map(Vec::as_slice) {
            Some([only]) if only.wraps_items && call.form == MacroForm::Items => &only.conditions,
            _ => &[],
        }
    }
}

impl MacroDefinition {
    fn read(node: Node, source: &Source) -> Self {
        let rules = Vec::from_iter(child_nodes(node).filter(|part| part.kind() == "macro_rule"));
        let side = |rule: &Node, name| rule.child_by_field_name(name).map_or("", |side| source.slice(span_of(side)));
        let mut fragments = descendants(node).filter(|part| part.kind() == "fragment_specifier");
        let takes_items = fragments.all(|fragment| matches!(source.slice(span_of(fragment)), "item" | "meta"));
        let takes_anything = matches!(&rules[..], [only] if ANY_TOKENS.is_match(side(only, "left")));
        let condition = |found: regex::Captures| found.get(1).map_or("cfg(test)", |cfg| cfg.as_str()).to_owned();
        Self {
            wraps_items: (takes_items || takes_anything)
                && !rules.iter().any(|it| MACRO_CALL.is_match(side(it, "right"))),
            conditions: match &rules[..] {
                [only] if takes_items && ATTRIBUTED_ITEMS.is_match(side(only, "right")) => {
                    CONDITION.captures_iter(side(only, "right")).map(condition).collect()
                }
                _ => Vec::new(),
            },
        }
    }
}
