//! Finds the code that serves only logging: a project's own logging helpers, their calls, and each `if` whose branches
//! do nothing but log.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::node_kinds::NodeKinds;
use super::regions::{Region, RegionEffect};
use super::site::{Site, SiteKind};
use super::tree::{child_nodes, self_and_ancestors, span_of};
use crate::model::{Skip, Span, pattern};

const LOGGING: RegionEffect = RegionEffect::Skip(Skip::Arid("logging"));
/// The words after `log` that make a name mean a login, or a function that does something else too.
const NON_LOGGING_WORDS: &[&str] = &["in", "out", "on", "off", "and", "or", "then"];
/// The start of a call of a function of the same file, whose name it captures.
static OWN_CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:self\.|this\.|Self::)?(\w+)\("));
/// The start of a call that by convention only asks a question.
static QUERY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(^|[^\w$])(len|size|length|isinstance|contains|includes|equals|not|and|or|in|(is|has)([A-Z_]\w*)?) ?\(")
});
/// A call, an assignment or anything else by which an expression can have an effect.
static EFFECT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\w>!)\].]\(|[^=!<>]=[^=]|\+\+|--|\b(await|yield|delete|new)\b"));

/// Returns an arid region for each part of a file that serves only logging. `known` holds the regions of the calls to
/// logging APIs.
pub(super) fn regions(sites: &[Site], known: &[Region], kinds: &NodeKinds) -> Vec<Region> {
    let mut logs = Vec::from_iter(known.iter().filter(|region| region.effect == LOGGING).map(|region| region.span));
    let mut found = helpers_and_their_calls(sites, &logs);
    logs.extend(&found);
    logs.sort_by_key(|log| (log.start, std::cmp::Reverse(log.end)));
    logs.dedup_by(|inner, outer| outer.contains(*inner));
    for site in sites.iter().filter(|site| site.kind == SiteKind::Condition && !logs.is_empty()) {
        let conditional = self_and_ancestors(site.node).skip(1).find(|outer| !kinds.parentheses.contains(*outer));
        found.extend(conditional.filter(|it| only_logs(*it, site, &logs, kinds)).map(|_| site.span()));
    }
    found.into_iter().map(|span| Region { span, effect: LOGGING }).collect()
}

/// Returns whether a statement does nothing but log, and choose what to log. `site` is any site of its file.
fn only_logs(node: Node, site: &Site, logs: &[Span], kinds: &NodeKinds) -> bool {
    let (fields, recurse) = (&kinds.fields, |part: Node| only_logs(part, site, logs, kinds));
    if span_of(node).enclosing(logs).is_some() {
        return true;
    }
    if node.child_by_field_name(fields.consequence).is_some() {
        let Some(condition) = node.child_by_field_name(fields.condition) else { return false };
        // A Python `elif` is followed by its `if`'s other branches.
        let later = std::iter::successors(node.next_named_sibling(), Node::next_named_sibling)
            .filter(|it| !it.is_extra() && site.text_of(node).starts_with("elif"));
        return child_nodes(node).filter(|part| *part != condition).chain(later).all(recurse)
            && !EFFECT.is_match(&QUERY.replace_all(site.text_of(condition), " "));
    }
    let is_list = kinds.blocks.contains(node)
        || kinds.expression_statements.contains(node)
        || node.child(0).is_some_and(|first| site.text_of(first) == "else");
    is_list && child_nodes(node).len() > 0 && child_nodes(node).all(recurse)
}

/// Returns the spans of the functions that are named for logging, call a logging API and have no other effect or result,
/// and those of the statements that call them.
fn helpers_and_their_calls(sites: &[Site], logs: &[Span]) -> Vec<Span> {
    let does_more = |site: &Site| {
        matches!(site.kind, SiteKind::Returned | SiteKind::Statement | SiteKind::Assignment)
            && !logs.iter().any(|log| log.range().contains(&site.span().start))
    };
    let calls_of = |name: &str| {
        let is_call = |site: &&Site| OWN_CALL.captures(site.text()).is_some_and(|call| &call[1] == name);
        Vec::from_iter(sites.iter().filter(|site| site.kind == SiteKind::Statement).filter(is_call).map(Site::span))
    };
    let is_helper = |function: &Span| {
        logs.iter().any(|log| function.contains(*log))
            && !sites.iter().any(|site| function.contains(site.span()) && does_more(site))
    };
    let mut by_name: BTreeMap<&str, Vec<Span>> = BTreeMap::new();
    for function in sites.iter().filter(|site| site.kind == SiteKind::Function) {
        if let Some(name) = function.part_text("name").filter(|name| is_logger_name(name)) {
            by_name.entry(name).or_default().push(function.span());
        }
    }
    let mut spans = Vec::new();
    for (name, functions) in by_name {
        let calls = calls_of(name);
        // A `log` that its own file never calls may be a command, as in `git log`.
        if !calls.is_empty() || !name.eq_ignore_ascii_case("log") {
            spans.extend(calls.into_iter().filter(|_| functions.iter().all(is_helper)));
            spans.extend(functions.into_iter().filter(is_helper));
        }
    }
    spans
}

fn is_logger_name(name: &str) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Za-z][a-z]*"));
    let mut words = WORD.find_iter(name).map(|word| word.as_str().to_lowercase());
    words.next().is_some_and(|first| first == "log") && !words.any(|word| NON_LOGGING_WORDS.contains(&word.as_str()))
}
