//! Finds the names that a file binds with `import` or `require`.

use tree_sitter::Node;

use super::tree::{self, descendants, text};
use crate::model::Source;
use crate::mutate::child_nodes;

/// A local name that is bound to a module or to one of its exports.
pub struct ModuleImport<'a> {
    pub name: &'a str,
    /// The module specifier as it is written, such as `dayjs/plugin/utc` or `./money`.
    pub module: &'a str,
}

/// Returns the names that the top level of a file imports.
pub fn imports<'a>(program: Node, source: &'a Source) -> Vec<ModuleImport<'a>> {
    let mut imports = Vec::new();
    let mut bind = |names: Node, module: Node| {
        let module = text(module, source).trim_matches(['"', '\'', '`']);
        let names = descendants(names).filter(|node| is_binding(*node));
        imports.extend(names.map(|name| ModuleImport { name: text(name, source), module }));
    };
    for statement in child_nodes(program).filter(|statement| statement.kind() == "import_statement") {
        if let (Some(clause), Some(module)) = (child_nodes(statement).next(), statement.child_by_field_name("source")) {
            bind(clause, module);
        }
    }
    for (names, value) in top_level_variables(program) {
        let call = tree::chain_start(value).parent().filter(|call| call.kind() == "call_expression");
        let is_require = text(tree::chain_start(value), source) == "require";
        let module =
            call.filter(|_| is_require).and_then(|call| child_nodes(call.child_by_field_name("arguments")?).next());
        if let Some(module) = module {
            bind(names, module);
        }
    }
    imports
}

/// Returns the name or pattern, and the initial value, of each variable at the top level of a file.
pub fn top_level_variables(program: Node) -> impl Iterator<Item = (Node, Node)> {
    child_nodes(program)
        .map(|statement| statement.child_by_field_name("declaration").unwrap_or(statement))
        .filter(|statement| matches!(statement.kind(), "lexical_declaration" | "variable_declaration"))
        .flat_map(child_nodes)
        .filter_map(|variable| Some((variable.child_by_field_name("name")?, variable.child_by_field_name("value")?)))
}

/// Returns whether a node declares a local name. In `{ a as b }`, only `b` does.
fn is_binding(node: Node) -> bool {
    let is_renamed = || node.next_sibling().is_some_and(|next| next.kind() == "as");
    node.kind() == "shorthand_property_identifier_pattern" || node.kind() == "identifier" && !is_renamed()
}
