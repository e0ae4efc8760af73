//! Finds the code that serves only logging: a project's own logging helpers, and each condition that only chooses what to
//! log.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::node_kinds::NodeKinds;
use super::regions::{Region, RegionEffect};
use super::site::{Site, SiteKind};
use super::tree::{child_nodes, descendants, parent_beyond_parentheses, span_of};
use crate::model::{Skip, Source, Span, pattern};

const LOGGING: RegionEffect = RegionEffect::Skip(Skip::Arid("logging"));
/// The words after `log` that make a name mean a login, or a function that does something else too.
const NON_LOGGING_WORDS: &[&str] = &["in", "out", "on", "off", "and", "or", "then"];
/// The tokens, other than those of assignments, by which an expression has an effect or leaves its function.
const EFFECT_TOKENS: &[&str] = &["++", "--", "await", "yield", "delete", "new", "?"];
const COMPARISONS: &[&str] = &["==", "!=", "===", "!==", "<=", ">="];
/// The start of a call that by convention only reads.
static QUERY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^([\w$.?]+\.)?(len|size|length|isinstance|contains|includes|equals|join|format!?|(is|has|get)([A-Z_]\w*)?)\(",
    )
});

/// Returns an arid region for each part of a file that serves only logging. `known` holds the regions of the calls to
/// logging APIs.
pub(super) fn regions(sites: &[Site], known: &[Region], source: &Source, kinds: &NodeKinds) -> Vec<Region> {
    let calls = Span::outermost(known.iter().filter(|region| region.effect == LOGGING).map(|region| region.span));
    let logs = FileLogs { calls, source, kinds };
    if logs.calls.is_empty() {
        return Vec::new();
    }
    let does_more = |site: &&Site| {
        matches!(site.kind, SiteKind::Returned | SiteKind::Statement | SiteKind::Assignment)
            && !logs.is_in_log(site.node)
    };
    let other_work = LazyCell::new(|| {
        BTreeSet::from_iter(sites.iter().filter(does_more).map(|it| (it.span().start, it.span().end)))
    });
    let has_other_work = |Span { start, end }| other_work.range((start, 0)..(end, 0)).any(|(_, until)| *until <= end);
    let serves_logging = |site: &&Site| match site.kind {
        SiteKind::Function => {
            site.part_text("name").is_some_and(is_logger_name)
                && logs.only_calls_logs(site)
                && !has_other_work(site.span())
        }
        SiteKind::Condition => logs.only_chooses_a_log(site.node),
        _ => false,
    };
    sites.iter().filter(serves_logging).map(|site| Region { span: site.span(), effect: LOGGING }).collect()
}

/// A file, with its calls of logging APIs.
struct FileLogs<'a> {
    /// The calls, in source order.
    calls: Vec<Span>,
    source: &'a Source,
    kinds: &'a NodeKinds,
}

impl FileLogs<'_> {
    fn is_in_log(&self, node: Node) -> bool {
        span_of(node).starts_in(&self.calls)
    }

    fn has_effect(&self, node: Node) -> bool {
        let is_call = self.kinds.calls.contains(node) && !QUERY.is_match(self.source.slice(span_of(node)));
        (is_call || EFFECT_TOKENS.contains(&node.kind())) && span_of(node).enclosing(&self.calls).is_none()
    }

    /// Returns whether a function calls a logging API, and nothing else that may have an effect.
    fn only_calls_logs(&self, function: &Site) -> bool {
        let body = || function.part("body").into_iter().flat_map(descendants);
        body().any(|node| self.is_in_log(node)) && !body().any(|node| self.has_effect(node))
    }

    fn only_chooses_a_log(&self, condition: Node) -> bool {
        let Some(conditional) = parent_beyond_parentheses(condition, self.kinds) else { return false };
        // A branch that is its `if`'s own child, as Python's `elif` is, also decides whether the later ones run.
        let is_branch = !self.kinds.conditionals.contains(conditional);
        let branches = std::iter::successors(Some(conditional), |it| it.next_named_sibling().filter(|_| is_branch));
        branches.filter(|it| !it.is_extra()).all(|it| self.only_logs(it))
    }

    /// Returns whether a statement or branch does nothing but log, and choose what to log.
    fn only_logs(&self, node: Node) -> bool {
        let Self { kinds, calls, .. } = self;
        if span_of(node).enclosing(calls).is_some() {
            return true;
        }
        if node.child_by_field_name(kinds.fields.consequence).is_some() {
            let Some(condition) = node.child_by_field_name(kinds.fields.condition) else { return false };
            let assigns = |token: Node| token.kind().ends_with('=') && !COMPARISONS.contains(&token.kind());
            return child_nodes(node).filter(|part| *part != condition).all(|part| self.only_logs(part))
                && !descendants(condition).any(|part| self.has_effect(part) || assigns(part));
        }
        let is_list = kinds.blocks.contains(node)
            || kinds.expression_statements.contains(node)
            || node.child(0).is_some_and(|first| first.kind() == "else");
        is_list && child_nodes(node).len() > 0 && child_nodes(node).all(|part| self.only_logs(part))
    }
}

fn is_logger_name(name: &str) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Za-z][a-z]*"));
    let mut words = WORD.find_iter(name).map(|word| word.as_str().to_lowercase()).peekable();
    words.next().is_some_and(|first| first == "log")
        && words.peek().is_some()
        && !words.any(|word| NON_LOGGING_WORDS.contains(&word.as_str()))
}
