//! Finds the code with an external effect: one on an installed package or the DOM, such as `dayjs.extend(utc)`.
//!
//! A reused worker reloads the project's modules, but keeps its installed packages and its window. A mutant that
//! skips such code would still see its effect from an earlier trial, so only a new worker shows that it survives.
//! And a test file may run only in a worker whose packages have been changed by no code but its own.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use crate::adapter::WorkerEnv;
use crate::model::{Source, parent, path_and_parents, pattern};
use crate::mutate::{self, child_nodes};
use crate::typescript::syntax::{TypeScriptSyntax, imports::imports, tree};

const DOM_GLOBALS: &[&str] = &["window", "document", "navigator", "customElements", "addEventListener"];

/// A hash of the text of code that changes a package.
pub type EffectId = u32;

/// A statement or a call with an external effect.
pub(super) struct ExternalEffect<'a> {
    pub node: Node<'a>,
    /// It is `None` for a change to the DOM, most of which a reset undoes.
    pub id: Option<EffectId>,
}

/// Returns whether a file may hold such a statement. It is a quick check that saves parsing most files.
pub(super) fn may_be_in(text: &str) -> bool {
    static HINT: LazyLock<Regex> = LazyLock::new(|| {
        let package = r#"\b(from|require\s*\(|import\s*\()\s*['"][^.]"#;
        pattern(&format!(r"{package}|\b({}|prototype)\b", DOM_GLOBALS.join("|")))
    });
    HINT.is_match(text)
}

/// Returns a file's code with an external effect. `is_package` says whether a module is an installed package.
pub(super) fn find<'a>(
    program: Node<'a>,
    source: &Source,
    is_package: &dyn Fn(&str) -> bool,
) -> Vec<ExternalEffect<'a>> {
    // The hooks of React, Vue and Svelte and assertions are called for their effect too, but leave nothing behind.
    static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
        let lifecycle = r"on(Before)?(Mount|Unmount|Update|Destroy)\w*|(before|after)Update|nextTick|tick";
        let others = r"watch(Effect)?|provide|setContext|define(Emits|Expose|Model|Options|Props)|withDefaults";
        pattern(&format!(r"^(\w+\.)?(use[A-Z]|assert|invariant)|^(await )?({lifecycle}|{others})[(<]"))
    });
    static PLATFORM_PROTOTYPE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(\w*Element|Node|Event\w*|Storage|U?[Ii]nt\d+Array|Buffer|BigInt|URL\w*)\.prototype\b")
    });
    static NODE_MODULE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(node:.*|buffer|crypto|dns|events|fs|https?|net|stream|tls|util)$"));
    static NODE_SETTING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[^(]*(\bset(Default|Max|Servers|Fips)|$)"));
    let packages = names_from(program, source, is_package);
    let node_modules = names_from(program, source, &|module| NODE_MODULE.is_match(module));
    let effect_of = |node: Node<'a>| {
        let target = match node.kind() {
            "expression_statement" => target_of(node, source)?,
            _ => Some(node).filter(|_| changes_its_receiver(node, source))?,
        };
        let (start, text) = (tree::chain_start(target), tree::text(target, source));
        let name = tree::text(start, source);
        let changes_a_package = packages.contains(name) || node_modules.contains(name) && NODE_SETTING.is_match(text);
        let loads = start.kind() == "import" || name == "require";
        let is_other = loads || DOM_GLOBALS.contains(&name) || PLATFORM_PROTOTYPE.is_match(text);
        let is_effect = changes_a_package || is_other && node.kind() == "expression_statement";
        let effect = || ExternalEffect { node, id: changes_a_package.then(|| id_of(tree::text(node, source))) };
        (is_effect && !HARMLESS.is_match(text)).then(effect)
    };
    let candidates =
        tree::descendants(program).filter(|node| matches!(node.kind(), "expression_statement" | "call_expression"));
    candidates.filter(|node| !node.has_error()).filter_map(effect_of).collect()
}

/// Returns the ids of the code by which a test file itself changes installed packages. Most calls in a test are for
/// their effect, so only assignments and the calls that are named like a change count.
pub fn effects_of_test_file(env: &WorkerEnv, path: &str) -> BTreeSet<EffectId> {
    let source = Source::new(path, std::fs::read_to_string(env.path(path)).unwrap_or_default());
    let is_package = |module: &str| module != "vitest" && is_installed(&env.root, path, module);
    let is_lasting = |effect: &ExternalEffect| {
        let target = target_of(effect.node, &source).filter(|_| effect.node.kind() == "expression_statement");
        target
            .is_none_or(|target| !tree::text(target, &source).contains('(') || is_named_like_a_change(target, &source))
    };
    let tree = mutate::parse(&TypeScriptSyntax, &source);
    find(tree.root_node(), &source, &is_package).into_iter().filter(is_lasting).filter_map(|effect| effect.id).collect()
}

/// Returns the names that a file imports from these modules, and the variables that hold a part of one.
fn names_from<'a>(program: Node, source: &'a Source, is_wanted: &dyn Fn(&str) -> bool) -> HashSet<&'a str> {
    let imports = imports(program, source);
    let mut names: HashSet<&str> = imports.iter().filter(|import| is_wanted(import.module)).map(|it| it.name).collect();
    if names.is_empty() {
        return names;
    }
    for variable in tree::descendants(program).filter(|node| node.kind() == "variable_declarator") {
        let is_part = |value: Node| {
            !tree::text(value, source).contains('(') && names.contains(tree::text(tree::chain_start(value), source))
        };
        if variable.child_by_field_name("value").is_some_and(is_part) {
            let bound = variable.child_by_field_name("name").into_iter().flat_map(tree::descendants);
            names.extend(bound.filter(|node| node.kind().contains("identifier")).map(|node| tree::text(node, source)));
        }
    }
    names
}

/// Returns whether a call whose value is used may also change a package. Its probe must not cut an optional chain.
fn changes_its_receiver(call: Node, source: &Source) -> bool {
    let user = tree::ancestors(call).find(|outer| !tree::is_wrapper(*outer) && outer.kind() != "await_expression");
    user.is_some_and(|user| !matches!(user.kind(), "expression_statement" | "decorator" | "new_expression"))
        && is_named_like_a_change(call, source)
}

fn is_named_like_a_change(call: Node, source: &Source) -> bool {
    // Functions such as `addDays` and `set` are usually pure, and methods of those names are not.
    static CHANGE: LazyLock<Regex> = LazyLock::new(|| {
        let functions = "configure|disable|enable|init|install|register|setDefault|setGlobal|setup";
        let methods = "add|clear|config|define|delete|extend|locale|on|plugin|push|remove|reset|set|update|use";
        pattern(&format!(r"^(await )?(([\w$]+\.)*({functions})|([\w$]+\.)+({methods}))([A-Z]\w*)?(<[^(]*>)?\("))
    });
    let is_direct = |callee: Node| !tree::text(callee, source).contains('(');
    call.child_by_field_name("function").is_none_or(is_direct) && CHANGE.is_match(tree::text(call, source))
}

fn id_of(text: &str) -> EffectId {
    let mut hasher = DefaultHasher::new();
    text.trim_end_matches(';').hash(&mut hasher);
    hasher.finish() as EffectId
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
