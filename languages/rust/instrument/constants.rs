//! Moves the constants that a `const fn` computes to the start of the program, so that their mutants can be switched.
//!
//! Such a constant becomes a `static` that is evaluated before `main`, and each use of it reads that value. This is done
//! only where every mention of its name is understood. A use that is missed does not compile, and all constants are
//! then put back. A mutant under which an evaluation does not finish may not compile, and goes to the plain engine.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::model::{Source, Span, pattern};
use crate::mutate::{descendants, self_and_ancestors, span_of};
use crate::rust::syntax::{is_const_context, last_segment};

/// The text that follows the name of such a constant, and reads its value.
pub const READ: &str = "[()]";

/// Matches a word that is spelled as constants are.
pub static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b[A-Z][A-Z0-9_]*\b"));

/// A module's constant whose value calls a function.
pub struct ComputedConstant {
    pub name: String,
    pub item: Span,
    pub keyword: Span,
    pub type_: Span,
    pub value: Span,
    /// What the value borrows, if it has the form `&…`.
    pub borrowed: Option<Span>,
    /// The names of the functions that the value calls.
    pub callees: Vec<String>,
    /// The sites in the value that can have an inline switch once it is evaluated at run time.
    pub sites: Vec<usize>,
}

/// The computed constants of one file, and its mentions of any constant.
#[derive(Default)]
pub struct FileConstants {
    pub declared: Vec<ComputedConstant>,
    /// The names in code that runs at run time, each of which [`READ`] may follow.
    pub uses: Vec<Span>,
    /// The offsets of the names that need no change: in declarations, imports and comments.
    passive: HashSet<usize>,
    /// The names of the workspace's constants that are evaluated at run time.
    pub moved: HashSet<String>,
}

impl FileConstants {
    /// Reads the tree of a file.
    pub fn new(root: Node, source: &Source) -> Self {
        let mut file = Self::default();
        for name in NAME.find_iter(&source.text) {
            let Some(node) = root.descendant_for_byte_range(name.start(), name.end()) else { continue };
            let declared = node.parent().filter(|item| item.child_by_field_name("name") == Some(node));
            let declared = declared.and_then(|item| ComputedConstant::new(item, source));
            if declared.is_some() || is_passive(node, &source.text[..name.start()]) {
                file.passive.insert(name.start());
            } else if node.kind() == "identifier" && is_read_at_run_time(node, source) {
                file.uses.push(span_of(node));
            }
            file.declared.extend(declared);
        }
        file
    }

    /// Returns the names that the file mentions in a way that needs a real constant.
    pub fn needed_names<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        let is_use = |offset: usize| self.uses.binary_search_by_key(&offset, |span| span.start).is_ok();
        let names = NAME.find_iter(text).filter(move |it| !self.passive.contains(&it.start()) && !is_use(it.start()));
        names.map(|name| name.as_str())
    }

    /// Returns the file's own constants that are evaluated at run time.
    pub fn moved_here(&self) -> impl Iterator<Item = &ComputedConstant> {
        self.declared.iter().filter(|constant| self.moved.contains(&constant.name))
    }

    /// Returns a copy of some code of a function, with each moved constant in it read.
    pub fn with_reads(&self, code: String) -> String {
        let read = |name: &regex::Captures| [&name[0], if self.moved.contains(&name[0]) { READ } else { "" }].concat();
        if self.moved.is_empty() { code } else { NAME.replace_all(&code, read).into_owned() }
    }
}

impl ComputedConstant {
    fn new(item: Node, source: &Source) -> Option<Self> {
        let field = |name: &str| item.child_by_field_name(name);
        let value = field("value").filter(|_| item.kind() == "const_item" && is_in_module(item))?;
        let callees = descendants(value).filter(|node| node.kind() == "call_expression");
        let callees = callees.filter_map(|call| call.child_by_field_name("function"));
        let name_of = |callee| last_segment(source.slice(span_of(callee))).rsplit('.').next().map(str::to_owned);
        let borrowed = value.child_by_field_name("value").filter(|_| value.kind() == "reference_expression");
        Some(Self {
            name: source.slice(span_of(field("name")?)).to_owned(),
            item: span_of(item),
            keyword: span_of(item.children(&mut item.walk()).find(|word| word.kind() == "const")?),
            type_: span_of(field("type")?),
            value: span_of(value),
            borrowed: borrowed.map(span_of),
            callees: callees.filter_map(name_of).collect(),
            sites: Vec::new(),
        })
    }
}

fn is_in_module(item: Node) -> bool {
    self_and_ancestors(item)
        .skip(1)
        .all(|outer| matches!(outer.kind(), "source_file" | "mod_item" | "declaration_list"))
}

/// Returns whether a name, which `before` leads up to, is imported as it is, or is in a comment and in no doctest.
fn is_passive(node: Node, before: &str) -> bool {
    let around = || self_and_ancestors(node);
    match around().find(|outer| outer.kind() == "line_comment" || outer.kind() == "block_comment") {
        Some(comment) => comment.child_by_field_name("doc").is_none() || before.ends_with('`'),
        None => {
            around().find(|outer| outer.kind() == "use_declaration").is_some_and(is_in_module)
                && around().all(|outer| outer.kind() != "use_as_clause")
        }
    }
}

fn is_read_at_run_time(name: Node, source: &Source) -> bool {
    for node in self_and_ancestors(name) {
        let is = |field: &str| node.parent().and_then(|parent| parent.child_by_field_name(field)) == Some(node);
        let needs_constant = matches!(node.kind(), "token_tree" | "use_declaration" | "type_arguments" | "ERROR");
        if needs_constant || is_const_context(node) || is("pattern") || is("path") {
            return false;
        } else if node.kind() == "function_item" {
            let head = node.child_by_field_name("name").map(|name| Span::new(node.start_byte(), name.start_byte()));
            return head.is_some_and(|head| !source.slice(head).contains("const"));
        }
    }
    false
}
