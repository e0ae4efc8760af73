//! Finds a project's own helpers for logging: they are named so, call a logging API, and have no other effect or result.

use std::sync::LazyLock;

use regex::Regex;

use super::{Effect, Region, Site, SiteKind};
use crate::model::{Skip, pattern};

const LOGGING: Effect = Effect::Skip(Skip::Arid("logging"));
/// After `log`, these make it a login, or a function with a second job.
const OTHER_JOBS: &[&str] = &["in", "out", "on", "off", "and", "or", "then"];

pub(super) fn regions(sites: &[Site], known: &[Region]) -> Vec<Region> {
    let logs = || known.iter().filter(|region| region.effect == LOGGING).map(|region| region.span);
    let does_more = |site: &Site| {
        matches!(site.kind, SiteKind::Returned | SiteKind::Statement | SiteKind::Assignment)
            && !logs().any(|log| log.range().contains(&site.span().start))
    };
    let only_logs = |function: &&Site| {
        let holds = |span| function.span().contains(span);
        function.kind == SiteKind::Function
            && function.part_text("name").is_some_and(says_that_it_logs)
            && logs().any(holds)
            && !sites.iter().any(|site| holds(site.span()) && does_more(site))
    };
    sites.iter().filter(only_logs).map(|function| Region { span: function.span(), effect: LOGGING }).collect()
}

fn says_that_it_logs(name: &str) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Za-z][a-z]*"));
    let mut words = WORD.find_iter(name).map(|word| word.as_str().to_lowercase()).peekable();
    words.next().is_some_and(|first| first == "log")
        && words.peek().is_some()
        && !words.any(|word| OTHER_JOBS.contains(&word.as_str()))
}
