//! Looks for signs that imported coverage was measured on other code, so that no gate rests on it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use regex::Regex;

use crate::model::{LineCoverage, Mutant, Operator, Source, Span, pattern};
use crate::mutate::{self, Syntax, self_and_ancestors, span_of};
use crate::system::{self, ChangedFile};

/// How many lines above a function can hold an attribute or a comment that applies to it.
const HEAD_LINES: usize = 4;

/// Matches what keeps code out of a coverage file: a coverage tool's own marker, or conditional compilation.
static UNMEASURED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)pragma:?\s*no\s*cover|(istanbul|[cv]8) ignore|_EXCL_|coverage\(off\)|@\w*Generated|#!?\[cfg")
});

/// When a coverage file was measured, and which files had other content then.
pub(super) struct Measurement<'a> {
    root: &'a Path,
    /// The time of the measurement, unless only the commit that holds the coverage file tells it.
    time: Option<SystemTime>,
    /// The files that differ from the last commit of that time. It is `None` if there is no such commit.
    changed_in_git: Option<BTreeSet<String>>,
}

impl<'a> Measurement<'a> {
    /// Dates the coverage file at `file`, which is `inside` relative to the root. `stated` is the time that it holds.
    pub fn of(root: &'a Path, file: &Path, inside: Option<&str>, stated: Option<SystemTime>) -> Self {
        let changed_since = |commit: &str| -> Option<BTreeSet<String>> {
            Some(system::changes_since(root, commit).ok()?.iter().flat_map(ChangedFile::names).cloned().collect())
        };
        // A checkout gives a committed coverage file a new time.
        let committed = inside.and_then(|inside| {
            changed_since(&system::last_commit_of(root, inside)?).filter(|changed| !changed.contains(inside))
        });
        if committed.is_some() {
            return Self { root, time: None, changed_in_git: committed };
        }
        let time = [modified(file), stated].into_iter().flatten().min();
        let commit = time.and_then(|time| system::last_commit_before(root, time));
        Self { root, time, changed_in_git: commit.and_then(|commit| changed_since(&commit)) }
    }

    /// Returns the files that git knows to differ from the time of the measurement, including deleted ones.
    pub fn changed_in_git(&self) -> impl Iterator<Item = &String> {
        self.changed_in_git.iter().flatten()
    }

    /// Returns whether a file has changed since the measurement. A newer time alone does not say so if git knows that
    /// the content is older, as after a checkout.
    pub fn is_older_than(&self, file: &str) -> bool {
        // A deleted file has the time of its folder.
        let last_change = || self.root.join(file).ancestors().find_map(modified);
        self.changed_in_git.as_ref().is_none_or(|changed| changed.contains(file))
            && self.time.is_none_or(|time| last_change().is_some_and(|now| now > time))
    }
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|metadata| metadata.modified()).ok()
}

/// Returns the line of a statement in a function that the coverage knows nothing about, neither as run nor as missed.
/// Only statements with a mutant count, since every tool measures those.
pub(super) fn unlisted_statement(syntax: &dyn Syntax, source: &Arc<Source>, lines: &LineCoverage) -> Option<usize> {
    let mutants = mutate::mutate(syntax, source).ok()?.mutants;
    let (tree, kinds) = (mutate::parse(syntax, source), syntax.node_kinds());
    let is_unlisted = |mutant: &&Mutant| {
        let Some(function) = mutant.functions().last() else { return false };
        let inner = tree.root_node().named_descendant_for_byte_range(mutant.span.start, mutant.span.end);
        let statement = inner
            .into_iter()
            .flat_map(self_and_ancestors)
            .find(|node| node.parent().is_some_and(|parent| kinds.statement_lists.contains(parent)));
        let Span { start, end } = statement.map_or(function.span, span_of);
        let is_left_out = || {
            let starts = [function.span.start].into_iter().chain(function.container);
            let heads = starts.map(|start| {
                let line = source.line_of(start);
                Span::new(source.line_span(line.saturating_sub(HEAD_LINES).max(1)).start, source.line_span(line).end)
            });
            let body = Span::new(function.span.start, source.line_span(source.line_of(function.span.end)).end);
            heads.chain([body]).any(|span| UNMEASURED.is_match(source.slice(span)))
        };
        !(source.line_of(start)..=source.line_of(end)).any(|line| lines.contains(line)) && !is_left_out()
    };
    let mut in_statements = mutants.iter().filter(|mutant| mutant.skip.is_none() && mutant.operator != Operator::Body);
    in_statements.find(is_unlisted).map(Mutant::line)
}
