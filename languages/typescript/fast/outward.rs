//! Finds the statements whose effect may outlive a module graph, such as `dayjs.extend(utc)`.
//!
//! A worker never evaluates an installed package again, nor makes a new window. So a mutant that keeps such a
//! statement from running would live on what an earlier trial left there, and must be judged in a new worker.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::model::{Source, parent, pattern, upwards};
use crate::mutate::parts;
use crate::typescript::syntax::{imports::imports, tree};

const PAGE: &[&str] = &["window", "document", "navigator", "customElements", "addEventListener"];

/// A quick test that spares most files a parse.
pub(super) fn is_possible(text: &str) -> bool {
    static SIGN: LazyLock<Regex> = LazyLock::new(|| {
        let package = r#"\b(from|require\s*\(|import\s*\()\s*['"][^.]"#;
        pattern(&format!(r"{package}|\b({}|prototype)\b", PAGE.join("|")))
    });
    SIGN.is_match(text)
}

pub(super) fn statements<'a>(program: Node<'a>, source: &Source, is_package: &dyn Fn(&str) -> bool) -> Vec<Node<'a>> {
    // React's hooks and assertions are called for their effect too, but leave nothing behind.
    static HARMLESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\w+\.)?(use[A-Z]|assert|invariant)"));
    static PLATFORM_PROTOTYPE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(\w*Element|Node|Event\w*|Storage|U?[Ii]nt\d+Array|Buffer|BigInt|URL\w*)\.prototype\b")
    });
    let imports = imports(program, source);
    let from_packages = imports.iter().filter(|import| is_package(import.module)).map(|import| import.name);
    let outside: HashSet<&str> = from_packages.chain(PAGE.iter().copied()).collect();
    let is_outside = |target: Node| {
        let (first, text) = (tree::first_link(target), tree::text(target, source));
        let loads = first.kind() == "import" || tree::text(first, source) == "require";
        (loads || outside.contains(tree::text(first, source)) || PLATFORM_PROTOTYPE.is_match(text))
            && !HARMLESS.is_match(text)
    };
    let is_outward = |statement: &Node| target_of(*statement, source).is_some_and(is_outside);
    let statements =
        tree::descendants(program).filter(|node| node.kind() == "expression_statement" && !node.has_error());
    statements.filter(is_outward).collect()
}

/// What a statement calls or assigns to.
fn target_of<'a>(statement: Node<'a>, source: &Source) -> Option<Node<'a>> {
    let expression = tree::unwrapped(parts(statement).next()?);
    let callee = expression.child_by_field_name("function").map(|callee| tree::text(callee, source));
    match expression.kind() {
        "assignment_expression" | "augmented_assignment_expression" => expression.child_by_field_name("left"),
        _ if matches!(callee, Some("Object.assign" | "Object.defineProperty" | "Object.defineProperties")) => {
            parts(expression.child_by_field_name("arguments")?).next()
        }
        "call_expression" | "await_expression" => Some(expression),
        _ => None,
    }
}

/// Whether a file's import leads into `node_modules`, and not back into the workspace.
pub(super) fn is_installed(root: &Path, file: &str, module: &str) -> bool {
    let name: Vec<&str> = module.split('/').take(if module.starts_with('@') { 2 } else { 1 }).collect();
    let place = |folder: &str| root.join(folder).join("node_modules").join(name.join("/")).canonicalize().ok();
    let is_bare = !module.starts_with(['.', '/']) && !module.is_empty();
    is_bare
        && upwards(parent(file)).find_map(place).is_some_and(|place| place.iter().any(|part| part == "node_modules"))
}
