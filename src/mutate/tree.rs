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
    let last = branch.named_children(&mut branch.walk()).filter(|part| !part.is_extra()).last();
    (fails(branch) || last.is_some_and(fails)).then(|| Span::new(choice.start_byte(), branch.end_byte()))
}
