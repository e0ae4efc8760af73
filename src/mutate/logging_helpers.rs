//! Finds a project's own logging helpers: functions that are named so, call a logging API, and have no other effect or
//! result.

use std::sync::LazyLock;

use regex::Regex;

use super::regions::{Region, RegionEffect};
use super::site::{Site, SiteKind};
use crate::model::{Skip, pattern};

const LOGGING: RegionEffect = RegionEffect::Skip(Skip::Arid("logging"));
/// The words after `log` that make a name mean a login, or a function that does something else too.
const NON_LOGGING_WORDS: &[&str] = &["in", "out", "on", "off", "and", "or", "then"];

/// Returns an arid region for each logging helper. `known` holds the regions of the calls to logging APIs.
pub(super) fn regions(sites: &[Site], known: &[Region]) -> Vec<Region> {
    let logs = || known.iter().filter(|region| region.effect == LOGGING).map(|region| region.span);
    let does_more = |site: &Site| {
        matches!(site.kind, SiteKind::Returned | SiteKind::Statement | SiteKind::Assignment)
            && !logs().any(|log| log.range().contains(&site.span().start))
    };
    let only_logs = |function: &&Site| {
        let contains = |span| function.span().contains(span);
        function.kind == SiteKind::Function
            && function.part_text("name").is_some_and(is_logger_name)
            && logs().any(contains)
            && !sites.iter().any(|site| contains(site.span()) && does_more(site))
    };
    sites.iter().filter(only_logs).map(|function| Region { span: function.span(), effect: LOGGING }).collect()
}

fn is_logger_name(name: &str) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Za-z][a-z]*"));
    let mut words = WORD.find_iter(name).map(|word| word.as_str().to_lowercase()).peekable();
    words.next().is_some_and(|first| first == "log")
        && words.peek().is_some()
        && !words.any(|word| NON_LOGGING_WORDS.contains(&word.as_str()))
}
