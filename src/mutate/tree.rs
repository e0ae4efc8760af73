//! Ways through any language's syntax tree.

use tree_sitter::{Node, Parser, Tree};

use super::Syntax;
use crate::model::{Source, Span};

/// The tree from which a file's mutants are made.
pub fn parse(syntax: &dyn Syntax, source: &Source) -> Tree {
    let mut parser = Parser::new();
    parser.set_language(&syntax.grammar(&source.path).language).expect("the grammars are built with this tree-sitter");
    syntax.parse(&mut parser, source)
}

pub fn span_of(node: Node) -> Span {
    node.byte_range().into()
}

/// The named children, without comments.
pub fn parts(node: Node) -> std::vec::IntoIter<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect::<Vec<_>>().into_iter()
}

/// The node itself, and then those around it.
pub fn outwards(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(Some(node), Node::parent)
}

/// The node and all in it, tokens too, in source order and without recursion.
pub fn descendants(node: Node) -> impl Iterator<Item = Node> {
    let mut cursor = node.walk();
    std::iter::successors(Some(node), move |_| {
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                cursor.goto_parent().then_some(())?;
            }
        }
        Some(cursor.node())
    })
}

/// An `if` up to the end of its first branch, if that branch ends in what `fails`.
pub fn guard_of_failure(choice: Node, fails: impl Fn(Node) -> bool) -> Option<Span> {
    let branch = choice.child_by_field_name("consequence")?;
    let last = parts(branch).next_back();
    (fails(branch) || last.is_some_and(fails)).then(|| Span::new(choice.start_byte(), branch.end_byte()))
}
