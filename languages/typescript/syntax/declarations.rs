//! Finds the declarations that do nothing when a module is loaded but bind a name, and the comments that tools read.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::tree;
use crate::model::{NameScope, Source, pattern};
use crate::mutate::{Declaration, TextRole, child_nodes, is_named_outside};

/// The methods that the runtime calls without their being named.
const IMPLICIT_METHODS: &[&str] =
    &["constructor", "handleEvent", "next", "return", "then", "throw", "toJSON", "toString", "valueOf"];

/// Matches the comments that a compiler, a bundler or a test runner acts on.
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^///|@(ts-|jsx|jest|vitest|vite-|flow|ngInject|openapi|swagger)|__PURE__|webpack|^/\*\s*(GraphQL|css|html)\s*\*/",
    )
});

/// Returns a module's declarations. Of test code, only the imports and the types count.
pub(super) fn find<'a>(
    program: Node<'a>,
    source: &'a Source,
    is_test_code: &dyn Fn(Node) -> bool,
) -> Vec<Declaration<'a>> {
    let mut found = Vec::new();
    for statement in child_nodes(program) {
        let is_default = statement.children(&mut statement.walk()).any(|word| word.kind() == "default");
        let declared = statement.child_by_field_name("declaration").unwrap_or(statement);
        let scope = if declared == statement { NameScope::File } else { NameScope::Project };
        let named = |node: Node, scope| {
            let name = tree::text(node.child_by_field_name("name")?, source);
            (!is_default).then(|| Declaration::new(statement, [name], scope))
        };
        match declared.kind() {
            "import_statement" => found.extend(imports(statement, source)),
            "interface_declaration" | "type_alias_declaration" => found.extend(named(declared, NameScope::Project)),
            _ if is_test_code(statement) => {}
            // A compiler copies its values into the modules that use them, which then need not load this one.
            "enum_declaration" if tree::text(declared, source).starts_with("const") => {
                found.extend(named(declared, NameScope::Project));
            }
            "function_declaration" | "function_signature" | "generator_function_declaration" => {
                found.extend(named(declared, scope));
            }
            "lexical_declaration" if declared.named_child_count() == 1 => {
                let is_function = |it: &Node| {
                    it.child_by_field_name("name").is_some_and(|name| name.kind() == "identifier")
                        && it.child_by_field_name("value").is_some_and(tree::is_function)
                };
                found.extend(declared.named_child(0).filter(is_function).and_then(|it| named(it, scope)));
            }
            "abstract_class_declaration" | "class_declaration" => found.extend(methods(declared, source)),
            _ => {}
        }
    }
    found
}

/// Returns a declaration for each imported name that the module uses. A compiler may use another, as for JSX.
fn imports<'a>(statement: Node<'a>, source: &'a Source) -> Vec<Declaration<'a>> {
    let clause = child_nodes(statement).find(|part| part.kind() == "import_clause");
    let expanded =
        |part: Node<'a>| if part.kind() == "named_imports" { Vec::from_iter(child_nodes(part)) } else { vec![part] };
    let imported = Vec::from_iter(clause.into_iter().flat_map(child_nodes).flat_map(expanded));
    let origin = clause.map_or("", |clause| source.text[clause.end_byte()..statement.end_byte()].trim_end_matches(';'));
    let declaration = |node: &Node<'a>| {
        let bound = tree::text(child_nodes(*node).next_back().unwrap_or(*node), source);
        is_named_outside(source, statement, bound)
            .then(|| Declaration { origin, ..Declaration::new(*node, [bound], NameScope::File) })
    };
    let mut found = Vec::from_iter(imported.iter().filter_map(declaration));
    if !found.is_empty() && found.len() == imported.len() {
        found.push(Declaration { origin, ..Declaration::new(statement, [], NameScope::File) });
    }
    found
}

/// Returns the methods of a class that override nothing, and that no decorator registers.
fn methods<'a>(class: Node<'a>, source: &'a Source) -> Vec<Declaration<'a>> {
    let inherits =
        child_nodes(class).any(|part| part.kind() == "class_heritage" && tree::text(part, source).contains("extends"));
    let declaration = |method: Node<'a>| {
        let name = method.child_by_field_name("name").filter(|name| name.kind().ends_with("property_identifier"))?;
        let header = &source.text[method.start_byte()..method.child_by_field_name("body")?.start_byte()];
        let is_private = name.kind() == "private_property_identifier" || header.starts_with("private ");
        let is_decorated =
            header.contains('@') || method.prev_named_sibling().is_some_and(|it| it.kind() == "decorator");
        let name = tree::text(name, source);
        let is_called_by_name = (is_private || !inherits) && !is_decorated && !IMPLICIT_METHODS.contains(&name);
        is_called_by_name.then(|| Declaration::new(method, [name.trim_start_matches('#')], NameScope::Implicit))
    };
    let members = class.child_by_field_name("body").into_iter().flat_map(child_nodes);
    members.filter(|member| member.kind() == "method_definition").filter_map(declaration).collect()
}

/// Returns what a change to a node's text can affect.
pub(super) fn text_role(node: Node, source: &Source) -> TextRole {
    let is_comment = node.kind() == "comment" && !DIRECTIVE.is_match(tree::text(node, source));
    if is_comment { TextRole::Comment } else { TextRole::Code }
}
