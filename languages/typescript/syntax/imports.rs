//! The names that a file takes from packages, by `import` or by `require`.

use tree_sitter::Node;

use super::tree::{self, descendants, text};
use crate::model::Source;
use crate::mutate::parts;

pub struct Import<'a> {
    pub name: &'a str,
    /// As it is written, such as `dayjs/plugin/utc` or `./money`.
    pub module: &'a str,
}

pub fn imports<'a>(program: Node, source: &'a Source) -> Vec<Import<'a>> {
    let mut imports = Vec::new();
    let mut bind = |names: Node, module: Node| {
        let module = text(module, source).trim_matches(['"', '\'', '`']);
        let names = descendants(names).filter(|node| binds(*node));
        imports.extend(names.map(|name| Import { name: text(name, source), module }));
    };
    for statement in parts(program).filter(|statement| statement.kind() == "import_statement") {
        if let (Some(clause), Some(module)) = (parts(statement).next(), statement.child_by_field_name("source")) {
            bind(clause, module);
        }
    }
    for (names, value) in variables(program) {
        let call = tree::first_link(value).parent().filter(|call| call.kind() == "call_expression");
        let is_require = text(tree::first_link(value), source) == "require";
        let module = call.filter(|_| is_require).and_then(|call| parts(call.child_by_field_name("arguments")?).next());
        if let Some(module) = module {
            bind(names, module);
        }
    }
    imports
}

/// The name or pattern, and the value, of each variable at the top of a file.
pub fn variables(program: Node) -> impl Iterator<Item = (Node, Node)> {
    parts(program)
        .map(|statement| statement.child_by_field_name("declaration").unwrap_or(statement))
        .filter(|statement| matches!(statement.kind(), "lexical_declaration" | "variable_declaration"))
        .flat_map(parts)
        .filter_map(|variable| Some((variable.child_by_field_name("name")?, variable.child_by_field_name("value")?)))
}

/// In `{ a as b }`, only `b` is bound.
fn binds(node: Node) -> bool {
    let is_renamed = || node.next_sibling().is_some_and(|next| next.kind() == "as");
    node.kind() == "shorthand_property_identifier_pattern" || node.kind() == "identifier" && !is_renamed()
}
