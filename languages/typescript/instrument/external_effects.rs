//! Finds the statements with an external effect: one on an installed package or the DOM, such as `dayjs.extend(utc)`.
//!
//! A reused worker reloads the project's modules, but keeps its installed packages and its window. A mutant that
//! skips such a statement would still see its effect from an earlier trial, so only a new worker shows that it survives.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::model::{Source, parent, path_and_parents, pattern};
use crate::mutate::child_nodes;
use crate::typescript::syntax::{imports::imports, tree};

const DOM_GLOBALS: &[&str] = &["window", "document", "navigator", "customElements", "addEventListener"];

/// Returns whether a file may hold such a statement. It is a quick check that saves parsing most files.
pub(super) fn may_be_in(text: &str) -> bool {
    static HINT: LazyLock<Regex> = LazyLock::new(|| {
        let package = r#"\b(from|require\s*\(|import\s*\()\s*['"][^.]"#;
        pattern(&format!(r"{package}|\b({}|prototype)\b", DOM_GLOBALS.join("|")))
    });
    HINT.is_match(text)
}

/// Returns a file's statements with an external effect. `is_package` says whether a module is an installed package.
pub(super) fn statements<'a>(program: Node<'a>, source: &Source, is_package: &dyn Fn(&str) -> bool) -> Vec<Node<'a>> {
    // React's hooks and assertions are called for their effect too, but leave nothing behind.
    static HARMLESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\w+\.)?(use[A-Z]|assert|invariant)"));
    static PLATFORM_PROTOTYPE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(\w*Element|Node|Event\w*|Storage|U?[Ii]nt\d+Array|Buffer|BigInt|URL\w*)\.prototype\b")
    });
    let imports = imports(program, source);
    let from_packages = imports.iter().filter(|import| is_package(import.module)).map(|import| import.name);
    let external_names: HashSet<&str> = from_packages.chain(DOM_GLOBALS.iter().copied()).collect();
    let is_external = |target: Node| {
        let (first, text) = (tree::chain_start(target), tree::text(target, source));
        let loads = first.kind() == "import" || tree::text(first, source) == "require";
        (loads || external_names.contains(tree::text(first, source)) || PLATFORM_PROTOTYPE.is_match(text))
            && !HARMLESS.is_match(text)
    };
    let has_external_effect = |statement: &Node| target_of(*statement, source).is_some_and(is_external);
    let statements =
        tree::descendants(program).filter(|node| node.kind() == "expression_statement" && !node.has_error());
    statements.filter(has_external_effect).collect()
}

/// Returns the expression that a statement calls or assigns to.
fn target_of<'a>(statement: Node<'a>, source: &Source) -> Option<Node<'a>> {
    let expression = tree::without_wrappers(child_nodes(statement).next()?);
    let callee = expression.child_by_field_name("function").map(|callee| tree::text(callee, source));
    match expression.kind() {
        "assignment_expression" | "augmented_assignment_expression" => expression.child_by_field_name("left"),
        _ if matches!(callee, Some("Object.assign" | "Object.defineProperty" | "Object.defineProperties")) => {
            child_nodes(expression.child_by_field_name("arguments")?).next()
        }
        "call_expression" | "await_expression" => Some(expression),
        _ => None,
    }
}

/// Returns whether a file's import of a module leads into `node_modules`, and not back into the workspace.
pub(super) fn is_installed(root: &Path, file: &str, module: &str) -> bool {
    let name: Vec<&str> = module.split('/').take(if module.starts_with('@') { 2 } else { 1 }).collect();
    let resolve = |folder: &str| root.join(folder).join("node_modules").join(name.join("/")).canonicalize().ok();
    let is_bare = !module.starts_with(['.', '/']) && !module.is_empty();
    is_bare
        && path_and_parents(parent(file))
            .find_map(resolve)
            .is_some_and(|path| path.iter().any(|part| part == "node_modules"))
}
