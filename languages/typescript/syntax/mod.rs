//! The grammars and spelling rules from which TypeScript and JavaScript mutants are made.

pub mod angular;
mod arid;
pub mod components;
mod declarations;
#[cfg(test)]
mod edit_tests;
pub mod imports;
pub mod macros;
mod misparse;
mod node_kinds;
mod review;
mod stryker;
pub mod test_style;
#[cfg(test)]
mod tests;
pub mod tree;
pub mod validity;

use std::sync::LazyLock;

use tree_sitter::{Node, Parser, Tree};

use crate::model::{Source, Span};
use crate::mutate::{
    Comment, Declaration, Edit, Grammar, NodeKinds, Region, Site, Spelling, Syntax, TextRole, child_nodes, error_guard,
    span_of,
};
use node_kinds::NODE_KINDS;

/// The extensions of source files.
pub const EXTENSIONS: &[&str] = &["ts", "mts", "cts", "tsx", "js", "mjs", "cjs", "jsx", "vue", "svelte"];
/// The condition that guards vitest's in-source tests.
pub const IN_SOURCE_TEST_GUARD: &str = "import.meta.vitest";

const SITES: &str = include_str!("sites.scm");
const TYPED_SITES: &str = concat!(include_str!("sites.scm"), include_str!("typed_sites.scm"));

static JAVASCRIPT: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_javascript::LANGUAGE, SITES));
static TSX: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TSX, TYPED_SITES));
static TYPESCRIPT: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TYPESCRIPT, TYPED_SITES));

static SPELLING: Spelling = Spelling {
    true_literal: "true",
    false_literal: "false",
    loop_exit: "false",
    empty_statement: ";",
    equal_values: &[&["undefined", "void0"]],
    dropped_methods: &[
        "filter",
        "flat",
        "reverse",
        "slice",
        "sort",
        "substr",
        "substring",
        "toReversed",
        "toSorted",
        "trim",
    ],
    swapped_methods: &[
        ("min", "max"),
        ("floor", "ceil"),
        ("some", "every"),
        ("startsWith", "endsWith"),
        ("trimStart", "trimEnd"),
        ("padStart", "padEnd"),
        ("toUpperCase", "toLowerCase"),
        ("toLocaleUpperCase", "toLocaleLowerCase"),
    ],
};

/// The [`Syntax`] of TypeScript and JavaScript. It chooses the grammar by a file's extension, or by
/// the `lang` of a component's scripts.
pub struct TypeScriptSyntax;

fn is_typed(source: &Source) -> bool {
    components::code_extension(source).contains("ts")
}

impl Syntax for TypeScriptSyntax {
    fn grammar(&self, source: &Source) -> &'static Grammar {
        match components::code_extension(source) {
            "tsx" => &TSX,
            "ts" | "mts" | "cts" => &TYPESCRIPT,
            _ => &JAVASCRIPT,
        }
    }

    fn spelling(&self) -> &'static Spelling {
        &SPELLING
    }

    fn node_kinds(&self) -> &'static NodeKinds {
        &NODE_KINDS
    }

    fn parse(&self, parser: &mut Parser, source: &Source) -> Tree {
        misparse::patch_and_parse(parser, &components::code_of(source), is_typed(source)).1
    }

    fn empty_literal(&self, literal: &Site) -> Option<String> {
        let text = literal.text();
        let (opening, closing) = (text.get(..1)?, text.get(text.len() - 1..)?);
        let is_empty = match literal.node.kind() {
            "array" | "object" => child_nodes(literal.node).next().is_none(),
            _ => text.len() == 2,
        };
        (!is_empty).then(|| format!("{opening}{closing}"))
    }

    fn empty_values(&self, returned: &Site) -> Vec<String> {
        // A returned literal is left to the `literal` operator, and `null` or `undefined` is empty already.
        const LITERALS: &[&str] =
            &["true", "false", "number", "string", "template_string", "array", "object", "null", "undefined"];
        let kind = tree::without_wrappers(returned.node).kind();
        if LITERALS.contains(&kind) || kind == "statement_block" || returned.text().starts_with("void ") {
            return Vec::new();
        }
        let function = tree::ancestors(returned.node).find(|node| tree::is_function(*node));
        let values: &[&str] = match function.and_then(|function| result_type(function, returned)) {
            Some("void" | "undefined" | "never") => &[],
            Some("boolean") => &["true", "false"],
            Some("number") => &["0"],
            Some("bigint") => &["0n"],
            Some("string") => &["\"\""],
            Some(other) if is_array_type(other) => &["[]"],
            _ => &["null"],
        };
        values.iter().map(|value| (*value).to_owned()).collect()
    }

    fn empty_bodies(&self, function: &Site) -> Vec<String> {
        let statements = function.part("body").filter(|body| body.kind() == "statement_block").map(child_nodes);
        let statements: Vec<Node> = statements.into_iter().flatten().collect();
        // A constructor that lacks `super(…)` always throws.
        let can_be_emptied = !statements.is_empty() && !statements.iter().copied().any(tree::calls_super);
        Vec::from_iter(can_be_emptied.then(|| "{}".to_owned()))
    }

    fn adjust_edit(&self, site: &Site, edit: Edit) -> Option<Edit> {
        review::review(site, edit)
    }

    /// An element has its array's type even where the index is out of range.
    fn types_say_if_missing(&self, optional: &Site) -> bool {
        let value = optional.node.named_child(0);
        is_typed(optional.source) && value.is_some_and(|it| it.kind() != "subscript_expression")
    }

    fn regions(&self, tree: &Tree, source: &Source, comments: &[Comment]) -> Vec<Region> {
        let mut regions = stryker::regions(source, comments);
        regions.extend(arid::regions(tree.root_node(), source));
        regions
    }

    fn tests(&self, tree: &Tree, source: &Source) -> Vec<Span> {
        let matches = source.text.match_indices(IN_SOURCE_TEST_GUARD);
        let tokens = matches.filter_map(|(at, _)| tree.root_node().descendant_for_byte_range(at, at + 1));
        let guard = |token| tree::ancestors(token).find(|outer| outer.kind().ends_with("_statement"));
        tokens.filter_map(guard).filter(|statement| statement.kind() == "if_statement").map(span_of).collect()
    }

    fn declarations<'a>(
        &self,
        root: Node<'a>,
        source: &'a Source,
        is_test_code: &dyn Fn(Node) -> bool,
    ) -> Vec<Declaration<'a>> {
        declarations::find(root, source, is_test_code)
    }

    fn text_role(&self, node: Node, source: &Source) -> TextRole {
        declarations::text_role(node, source)
    }

    fn is_branch_point(&self, node: Node, _source: &Source) -> bool {
        matches!(node.kind(), "if_statement" | "ternary_expression" | "switch_case" | "catch_clause")
            || matches!(node.kind(), "&&" | "||" | "??" | "&&=" | "||=" | "??=")
            || tree::is_loop(node)
    }

    fn error_path(&self, node: Node, _source: &Source) -> Option<Span> {
        match node.kind() {
            "throw_statement" | "catch_clause" => Some(span_of(node)),
            "if_statement" => error_guard(node, |last| last.kind() == "throw_statement"),
            _ => None,
        }
    }
}

/// Returns the declared type of the function's `return` values, without the `Promise` of an `async` function.
fn result_type<'a>(function: Node<'a>, site: &Site<'a>) -> Option<&'a str> {
    let annotation = function.child_by_field_name("return_type")?;
    if annotation.kind() == "type_predicate_annotation" {
        return Some("boolean");
    }
    let declared = site.text_of(annotation).trim_start_matches(':').trim();
    let is_async = function.children(&mut function.walk()).any(|part| part.kind() == "async");
    let awaited = declared.strip_prefix("Promise<").and_then(|inner| inner.strip_suffix('>')).filter(|_| is_async);
    Some(awaited.unwrap_or(declared).trim())
}

fn is_array_type(declared: &str) -> bool {
    let is_array = declared.ends_with("[]") || declared.starts_with("Array<") || declared.starts_with("ReadonlyArray<");
    is_array && !declared.contains("=>")
}
