//! Moves the constants that are read only at run time to the start of the program, so that their mutants can be switched.
//!
//! Such a constant becomes a `static` that is evaluated before `main`, and each use of it reads that value. This is done
//! only where every mention of its name is understood. A use that is missed does not compile, and the constant is
//! then put back. A mutant under which an evaluation does not finish may not compile, and goes to the plain engine.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::model::{Source, Span, pattern};
use crate::mutate::{child_nodes, descendants, self_and_ancestors, span_of};
use crate::rust::syntax::{is_const_context, last_segment};

/// The text that follows the name of such a constant, and reads its value.
pub const READ: &str = "[()]";

/// Matches a word that is spelled as constants are.
pub static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b[A-Z][A-Z0-9_]*\b"));

/// A constant at the top level of a module.
pub struct ModuleConstant {
    pub name: String,
    pub item: Span,
    pub keyword: Span,
    pub type_: Span,
    pub value: Span,
    /// Each `&…` in the value that borrows a temporary, with that temporary.
    pub borrows: Vec<(Span, Span)>,
    /// Whether its type is sure to be `Copy`, and to have no interior mutability.
    pub is_plain_data: bool,
    /// The names of the functions that the value calls.
    pub callees: Vec<String>,
    /// The sites in the value that can have an inline switch once it is evaluated at run time.
    pub sites: Vec<usize>,
}

/// The constants of one file, and its mentions of any constant.
#[derive(Default)]
pub struct FileConstants {
    pub declared: Vec<ModuleConstant>,
    /// The names in code that can run at run time, each of which [`READ`] may follow.
    pub uses: Vec<Span>,
    /// The names among them that are in a constant's value, each with the name of that constant.
    dependencies: Vec<(String, String)>,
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
            let declared = declared.and_then(|item| ModuleConstant::new(item, source));
            if declared.is_some() || is_passive(node, &source.text[..name.start()]) {
                file.passive.insert(name.start());
            } else if node.kind() == "identifier" && !is_associated(node, source) {
                let reader = reader_of(node, source);
                file.uses.extend(reader.map(|_| span_of(node)));
                let owner = reader.filter(|it| it.kind() == "const_item").and_then(|it| it.child_by_field_name("name"));
                file.dependencies
                    .extend(owner.map(|it| (name.as_str().to_owned(), source.slice(span_of(it)).to_owned())));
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
    pub fn moved_here(&self) -> impl Iterator<Item = &ModuleConstant> {
        self.declared.iter().filter(|constant| self.moved.contains(&constant.name))
    }

    /// Returns a copy of some code of a function, with each moved constant in it read.
    pub fn with_reads(&self, code: String) -> String {
        let read = |name: &regex::Captures| [&name[0], if self.moved.contains(&name[0]) { READ } else { "" }].concat();
        if self.moved.is_empty() { code } else { NAME.replace_all(&code, read).into_owned() }
    }
}

impl ModuleConstant {
    fn new(item: Node, source: &Source) -> Option<Self> {
        let field = |name: &str| item.child_by_field_name(name);
        let value = field("value").filter(|_| item.kind() == "const_item" && is_in_module(item))?;
        let callees = descendants(value).filter(|node| node.kind() == "call_expression");
        let callees = callees.filter_map(|call| call.child_by_field_name("function"));
        let name_of = |callee| last_segment(source.slice(span_of(callee))).rsplit('.').next().map(str::to_owned);
        let runs_later = |node: Node| self_and_ancestors(node).any(|outer| outer.kind() == "closure_expression");
        let references = descendants(value).filter(|node| node.kind() == "reference_expression" && !runs_later(*node));
        let borrow = |reference: Node| {
            let borrowed = reference.child_by_field_name("value").filter(|it| !it.kind().ends_with("identifier"))?;
            Some((span_of(reference), span_of(borrowed)))
        };
        Some(Self {
            name: source.slice(span_of(field("name")?)).to_owned(),
            item: span_of(item),
            keyword: span_of(item.children(&mut item.walk()).find(|word| word.kind() == "const")?),
            type_: span_of(field("type")?),
            value: span_of(value),
            borrows: references.filter_map(borrow).collect(),
            is_plain_data: is_plain_data(field("type")?, source),
            callees: callees.filter_map(name_of).collect(),
            sites: Vec::new(),
        })
    }
}

/// Returns the constants to move: the `wanted` ones and those whose values use them, as far as all of those are `movable`.
pub fn choose(files: &[&FileConstants], mut wanted: HashSet<String>, movable: &HashSet<&str>) -> HashSet<String> {
    let dependencies = || files.iter().flat_map(|file| &file.dependencies);
    let mut size = 0;
    while std::mem::replace(&mut size, wanted.len()) != size {
        for (used, owner) in dependencies() {
            if wanted.contains(used) {
                wanted.insert(owner.clone());
            }
        }
    }
    wanted.retain(|name| movable.contains(name.as_str()));
    while std::mem::replace(&mut size, wanted.len()) != size {
        for (used, owner) in dependencies() {
            if !wanted.contains(owner) {
                wanted.remove(used);
            }
        }
    }
    wanted
}

fn is_plain_data(type_: Node, source: &Source) -> bool {
    match type_.kind() {
        "primitive_type" | "reference_type" => true,
        "array_type" => type_.child_by_field_name("element").is_some_and(|element| is_plain_data(element, source)),
        "tuple_type" | "type_arguments" | "generic_type" => child_nodes(type_).all(|it| is_plain_data(it, source)),
        _ => matches!(last_segment(source.slice(span_of(type_))), "Option" | "Duration"),
    }
}

/// Returns whether a name belongs to a type, as in `u32::MAX`.
fn is_associated(name: Node, source: &Source) -> bool {
    static TYPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([A-Z<]|[uif](\d+|size)$|char$|consts$)"));
    let path = name.parent().and_then(|parent| parent.child_by_field_name("path"));
    path.is_some_and(|path| TYPE.is_match(last_segment(source.slice(span_of(path)))))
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

/// Returns the ordinary function or the module's constant that reads a name, unless that needs a real constant there.
fn reader_of<'t>(name: Node<'t>, source: &Source) -> Option<Node<'t>> {
    for node in self_and_ancestors(name) {
        let is = |field: &str| node.parent().and_then(|parent| parent.child_by_field_name(field)) == Some(node);
        let needs_constant = matches!(node.kind(), "token_tree" | "use_declaration" | "type_arguments" | "ERROR");
        if needs_constant || is_const_context(node) || is("pattern") || is("path") {
            return None;
        } else if let Some(item) = node.parent().filter(|item| item.kind() == "const_item" && is("value")) {
            return is_in_module(item).then_some(item);
        } else if node.kind() == "function_item" {
            let head = Span::new(node.start_byte(), node.child_by_field_name("name")?.start_byte());
            return (!source.slice(head).contains("const")).then_some(node);
        }
    }
    None
}
