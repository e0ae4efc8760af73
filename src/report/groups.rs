//! Groups survivors into the findings of every output: those that one new test would kill, those of an untested folder,
//! and a project's minor ones.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::group_kind::GroupKind;
use super::minor::MinorRules;
use super::neighbours::{neighbours, outermost_spans};
use super::ranking::{FindingRank, finding_rank, rank, rank_in_finding};
use super::untested_folders::{top_folder, untested_folders};
use crate::model::{Change, FileMetrics, MutantResult, Operator, ProjectResult, Results, RunScope, Span};

/// A group of survivors, on which a reader decides together.
pub struct SurvivorGroup<'a> {
    pub project: &'a ProjectResult,
    pub kind: GroupKind,
    /// The survivors, with the one to show first.
    pub survivors: Vec<&'a MutantResult>,
}

/// Whether evidence has a say in a group's members and in their order, and whether groups may span files.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Grouping {
    ByEvidence,
    Stable,
}

/// Groups all survivors, in the order of [`causes`].
pub(super) fn findings(results: &Results) -> Vec<SurvivorGroup<'_>> {
    causes(results, |_| true)
}

/// Groups all survivors for a service that tracks each group by its first one. Evidence has no say in a group's members
/// or their order, since a run collects only as much of it as it has time for.
pub(super) fn stable_findings(results: &Results) -> Vec<SurvivorGroup<'_>> {
    ranked_groups(results, Grouping::Stable, |_| true)
}

/// Groups the survivors that `is_wanted` accepts. The most useful groups come first, and last come those for which
/// triage says that no test is needed.
pub fn causes<'a>(results: &'a Results, is_wanted: impl Fn(&MutantResult) -> bool) -> Vec<SurvivorGroup<'a>> {
    ranked_groups(results, Grouping::ByEvidence, is_wanted)
}

fn ranked_groups<'a>(
    results: &'a Results,
    grouping: Grouping,
    is_wanted: impl Fn(&MutantResult) -> bool,
) -> Vec<SurvivorGroup<'a>> {
    let groups = |project| groups_of_project(project, &results.run_scope, grouping, &is_wanted);
    let mut ranked = Vec::from_iter(results.projects.iter().flat_map(groups));
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, group)| group).collect()
}

fn groups_of_project<'a>(
    project: &'a ProjectResult,
    scope: &RunScope,
    grouping: Grouping,
    is_wanted: &impl Fn(&MutantResult) -> bool,
) -> Vec<(FindingRank, SurvivorGroup<'a>)> {
    let is_listed = |it: &MutantResult| it.verdict.status.is_survivor() && !it.is_triaged_out() && is_wanted(it);
    let files = Vec::from_iter(project.file_metrics());
    let is_gathering = grouping == Grouping::ByEvidence;
    // The code of a change is what its reviewer asks about, wherever it lies.
    let gathered_folders = if is_gathering && scope.since.is_none() {
        untested_folders(project, &files, is_wanted)
    } else {
        HashSet::new()
    };
    let (mut ranked, mut minor, mut by_untested_folder) = (Vec::new(), Vec::new(), BTreeMap::<&str, Vec<_>>::new());
    for file in files.iter().filter(|file| file.metrics.counts.survivors() > 0) {
        if let Some(&folder) = gathered_folders.get(top_folder(project, file)) {
            by_untested_folder.entry(folder).or_default().extend(file.mutants.iter().filter(|it| is_listed(it)));
            continue;
        }
        let rules = LazyCell::new(|| MinorRules::of(file));
        let conditions = outermost_spans(file.mutants, &[Operator::Condition]);
        for mut survivors in groups_of_file(file, grouping) {
            let is_minor = is_gathering && survivors.iter().all(|it| rules.is_minor(it));
            survivors.retain(|it| is_listed(it));
            match grouping {
                _ if is_minor => minor.append(&mut survivors),
                Grouping::ByEvidence => survivors.sort_by_cached_key(|it| rank_in_finding(it, rules.is_minor(it))),
                Grouping::Stable => survivors.sort_by_key(|it| it.change != Some(Change::New)),
            }
            ranked.extend(with_rank(SurvivorGroup { project, kind: GroupKind::OneTest, survivors }, &conditions));
        }
    }
    let untested = by_untested_folder.into_values().map(|survivors| (GroupKind::UntestedFolder, survivors));
    for (kind, survivors) in untested.chain([(GroupKind::Minor, minor)]) {
        ranked.extend(with_rank(SurvivorGroup { project, kind, survivors: best_first_then_by_place(survivors) }, &[]));
    }
    ranked
}

/// Orders survivors of several files: the most useful, the new ones, and then the others, each by file and line.
fn best_first_then_by_place(mut survivors: Vec<&MutantResult>) -> Vec<&MutantResult> {
    survivors.sort_by_key(|it| (it.change != Some(Change::New), &it.source.path, it.span.start));
    if let Some(best) = (0..survivors.len()).min_by_key(|&index| rank(survivors[index])) {
        survivors[..=best].rotate_right(1);
    }
    survivors
}

/// Returns a group with its sort key, unless it is empty. `conditions` are those of its file.
fn with_rank<'a>(group: SurvivorGroup<'a>, conditions: &[Span]) -> Option<(FindingRank, SurvivorGroup<'a>)> {
    let is_in_condition = group.survivors.first()?.span.enclosing(conditions).is_some();
    Some((finding_rank(&group.survivors, group.kind, is_in_condition), group))
}

/// Returns the groups of a file's survivors that one test would probably kill.
fn groups_of_file<'a>(file: &FileMetrics<'a>, grouping: Grouping) -> impl Iterator<Item = Vec<&'a MutantResult>> {
    file.by_function.iter().flat_map(move |scored| match grouping {
        Grouping::ByEvidence => joined_by_evidence(neighbours(scored)),
        Grouping::Stable => neighbours(scored),
    })
}

/// Joins the groups that change the result of the same call in the same test, since one assertion kills them all.
fn joined_by_evidence(groups: Vec<Vec<&MutantResult>>) -> Vec<Vec<&MutantResult>> {
    let (mut joined, mut by_call) = (Vec::<Vec<&MutantResult>>::new(), HashMap::new());
    for group in groups {
        let call = group
            .iter()
            .filter_map(|mutant| mutant.verdict.evidence.as_deref())
            .find_map(|it| it.values_in_test().map(|[original, _]| (&it.test, &it.function, &it.arguments, original)));
        let position = call.map_or(joined.len(), |call| *by_call.entry(call).or_insert(joined.len()));
        match joined.get_mut(position) {
            Some(earlier) => earlier.extend(group),
            None => joined.push(group),
        }
    }
    joined
}
