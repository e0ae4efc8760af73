//! Finds the Python code that does nothing at import but bind a name, and tells docstrings from other strings.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::model::{NameScope, Source, pattern};
use crate::mutate::{Declaration, TextRole, child_nodes, descendants, is_named_outside, span_of};

/// Matches the decorators that register nothing.
static PLAIN_DECORATOR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^@(\w+\.)?(staticmethod|classmethod|property|cached_property|setter|overload|abstractmethod)$")
});
/// Matches the decorator of a fixture. Its options are captured.
static FIXTURE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^@(?:pytest\.|pytest_asyncio\.)?fixture(?:\(([^()]*)\))?$"));

/// Returns a module's declarations.
pub(super) fn find<'a>(module: Node<'a>, source: &'a Source, is_test_code: bool) -> Vec<Declaration<'a>> {
    let mut found = Vec::new();
    for statement in child_nodes(module) {
        let (definition, named) = (undecorated(statement), |scope| named(statement, source, scope));
        match definition.kind() {
            "import_statement" | "import_from_statement" => found.extend(imports(statement, source, is_test_code)),
            "function_definition" if is_test_code => {
                found.extend(is_fixture_on_request(statement, source).then(|| named(NameScope::Packages)));
            }
            "function_definition" => {
                let is_hook =
                    name_of(statement, source).starts_with("pytest_") || name_of(statement, source).ends_with("__");
                found.extend((is_plain_function(statement, source) && !is_hook).then(|| named(NameScope::Project)));
            }
            "class_definition" if is_test_code => {
                let holds_tests = members(definition).any(|member| name_of(member, source).starts_with("test"));
                found.extend(holds_tests.then(|| named(NameScope::Project)));
            }
            "class_definition" => found.extend(of_class(statement, source)),
            _ => {}
        }
    }
    found
}

fn of_class<'a>(class: Node<'a>, source: &'a Source) -> Vec<Declaration<'a>> {
    // A base class or a decorator may call or register whatever the class holds.
    let stands_alone = class.kind() == "class_definition" && class.child_by_field_name("superclasses").is_none();
    let is_called_by_name = |method: &Node| {
        let name = name_of(*method, source);
        is_plain_function(*method, source) && !name.ends_with('_') && (stands_alone || name.starts_with('_'))
    };
    let runs_nothing =
        |member: Node| is_plain_function(member, source) || member.named_child_count() == 0 || is_string(member);
    let methods =
        members(undecorated(class)).filter(is_called_by_name).map(|it| named(it, source, NameScope::Implicit));
    let own = (stands_alone && members(class).all(runs_nothing)).then(|| named(class, source, NameScope::Project));
    own.into_iter().chain(methods).collect()
}

/// Returns a declaration for each imported name that the module uses. Another may be imported for its effect.
fn imports<'a>(statement: Node<'a>, source: &'a Source, is_test_code: bool) -> Vec<Declaration<'a>> {
    let origin = statement.child_by_field_name("module_name").map_or("", |module| source.slice(span_of(module)));
    let imported = Vec::from_iter(statement.children_by_field_name("name", &mut statement.walk()));
    let declaration = |node: &Node<'a>| {
        let bound = source.slice(span_of(node.child_by_field_name("alias").unwrap_or(*node))).split('.').next()?;
        // pytest takes an imported fixture or hook for one of this file's own.
        let may_be_fixture = is_test_code && !origin.is_empty() && !bound.starts_with(char::is_uppercase);
        let scope = if may_be_fixture { NameScope::Runner } else { NameScope::Importers };
        is_named_outside(source, statement, bound)
            .then(|| Declaration { origin, ..Declaration::new(*node, [bound], scope) })
    };
    let mut found = Vec::from_iter(imported.iter().filter_map(declaration));
    if !found.is_empty() && found.len() == imported.len() {
        found.push(Declaration { origin, ..Declaration::new(statement, [], NameScope::File) });
    }
    found
}

fn is_plain_function(statement: Node, source: &Source) -> bool {
    undecorated(statement).kind() == "function_definition"
        && decorators(statement, source).all(|decorator| PLAIN_DECORATOR.is_match(decorator))
        && !has_call_in_header(statement)
}

/// Returns whether a function is a fixture that runs only for what names it.
fn is_fixture_on_request(statement: Node, source: &Source) -> bool {
    let [decorator] = Vec::from_iter(decorators(statement, source))[..] else { return false };
    let options = FIXTURE.captures(decorator).map(|found| found.get(1).map_or("", |options| options.as_str()));
    options.is_some_and(|it| !it.contains("autouse") && !it.contains("name") && !it.contains('*'))
        && !has_call_in_header(statement)
}

fn has_call_in_header(statement: Node) -> bool {
    let function = undecorated(statement);
    let header = child_nodes(function).filter(|part| Some(*part) != function.child_by_field_name("body"));
    header.flat_map(descendants).any(|node| node.kind() == "call")
}

fn named<'a>(statement: Node<'a>, source: &Source, scope: NameScope) -> Declaration<'a> {
    Declaration::new(statement, [name_of(statement, source)], scope)
}

fn name_of<'a>(statement: Node, source: &'a Source) -> &'a str {
    undecorated(statement).child_by_field_name("name").map_or("", |name| source.slice(span_of(name)))
}

fn undecorated(statement: Node) -> Node {
    statement.child_by_field_name("definition").unwrap_or(statement)
}

fn decorators<'a>(statement: Node, source: &'a Source) -> impl Iterator<Item = &'a str> {
    child_nodes(statement).filter(|part| part.kind() == "decorator").map(|it| source.slice(span_of(it)).trim_end())
}

fn members(class: Node) -> impl Iterator<Item = Node> {
    class.child_by_field_name("body").into_iter().flat_map(child_nodes)
}

fn is_string(statement: Node) -> bool {
    let is_literal = |node: Node| node.kind() == "string" && !child_nodes(node).any(|it| it.kind() == "interpolation");
    is_literal(statement)
        || statement.kind() == "expression_statement"
            && statement.child_count() == 1
            && child_nodes(statement).all(is_literal)
}

/// Returns what a change to a node's text can affect.
pub(super) fn text_role(node: Node, source: &Source) -> TextRole {
    if node.kind() == "comment" {
        // The first two lines may name the interpreter and the encoding.
        let text = source.slice(span_of(node));
        let is_directive = node.start_position().row < 2 && (text.starts_with("#!") || text.contains("coding"));
        return if is_directive { TextRole::Code } else { TextRole::Comment };
    }
    let block =
        is_string(node).then(|| node.parent()).flatten().filter(|block| matches!(block.kind(), "block" | "module"));
    let Some(block) = block.filter(|block| child_nodes(*block).next() == Some(node)) else { return TextRole::Code };
    // PLY reads its grammar from docstrings.
    let is_read_by_code = source.text.contains("import ply") || source.text.contains("from ply");
    let is_decorated = |function: Node| {
        function.parent().is_some_and(|it| !is_plain_function(it, source) && it.kind() == "decorated_definition")
    };
    match block.parent() {
        None if !is_read_by_code => TextRole::Documentation,
        Some(owner) if owner.kind() == "function_definition" && (is_read_by_code || is_decorated(owner)) => {
            TextRole::DeclaredDocstring
        }
        _ => TextRole::Docstring,
    }
}
