//! Groups the survivors that one new test would kill. Each group is one finding in every output.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::ranking::{TestGap, rank};
use crate::model::{Change, Diagnosis, FunctionMetrics, MutantResult, ProjectResult, Results, Span, Status};

/// A stretch that no test reaches counts as untested code if it has this many mutants.
const LEAST_UNTESTED_MUTANTS: usize = 3;

/// A group of survivors in one function that one new test would probably kill.
pub struct SurvivorGroup<'a> {
    pub project: &'a ProjectResult,
    /// The span of the function, or `None` for code outside all functions.
    pub function: Option<Span>,
    /// The survivors, with the one to show first.
    pub survivors: Vec<&'a MutantResult>,
}

/// Groups all survivors, in the order of [`causes`].
pub(super) fn findings(results: &Results) -> Vec<SurvivorGroup<'_>> {
    causes(results, |_| true)
}

/// Groups all survivors for a service that tracks each group by its first one. Evidence has no say in a group's members
/// or their order, since a run collects only as much of it as it has time for.
pub(super) fn stable_findings(results: &Results) -> Vec<SurvivorGroup<'_>> {
    let new_first = |survivors: &mut Vec<&MutantResult>| survivors.sort_by_key(|it| it.change != Some(Change::New));
    ranked_groups(results, |_| true, neighbours, new_first)
}

/// Groups the survivors that `is_wanted` accepts. The most useful groups come first, and last come those for which
/// triage says that no test is needed.
pub fn causes<'a>(results: &'a Results, is_wanted: impl Fn(&MutantResult) -> bool) -> Vec<SurvivorGroup<'a>> {
    let best_first = |survivors: &mut Vec<&MutantResult>| survivors.sort_by_key(|mutant| rank(mutant));
    ranked_groups(results, is_wanted, |scored| joined_by_evidence(neighbours(scored)), best_first)
}

fn ranked_groups<'a>(
    results: &'a Results,
    is_wanted: impl Fn(&MutantResult) -> bool,
    group: impl Fn(&FunctionMetrics<'a>) -> Vec<Vec<&'a MutantResult>>,
    order_members: impl Fn(&mut Vec<&'a MutantResult>),
) -> Vec<SurvivorGroup<'a>> {
    let mut causes = Vec::new();
    for project in &results.projects {
        for scored in project.file_metrics().flat_map(|file| file.by_function) {
            for mut survivors in group(&scored) {
                survivors.retain(|mutant| !mutant.is_triaged_out() && is_wanted(mutant));
                order_members(&mut survivors);
                let function = scored.function.map(|function| function.span);
                causes.extend((!survivors.is_empty()).then_some(SurvivorGroup { project, function, survivors }));
            }
        }
    }
    causes.sort_by_cached_key(|SurvivorGroup { survivors, .. }| {
        let mut rank = rank(survivors[0]);
        if survivors.iter().filter(|it| it.verdict.status == Status::NoCoverage).count() >= LEAST_UNTESTED_MUTANTS {
            rank.gap = rank.gap.min(TestGap::UntestedCode);
        }
        rank.vagueness = rank.vagueness.min(2);
        (rank, Reverse(survivors.len()))
    });
    causes
}

/// Groups one function's survivors. They are all one group if the tests notice no fault in it. Otherwise a survivor joins
/// the previous group if it lies inside a member or shares its line, if no test runs the code between them, or if it
/// starts the branch of a member's condition that is never true.
fn neighbours<'a>(scored: &FunctionMetrics<'a>) -> Vec<Vec<&'a MutantResult>> {
    let is_settled = |it: &&MutantResult| {
        !it.verdict.status.is_detected() && !matches!(it.verdict.status, Status::Pending | Status::RuntimeError)
    };
    if scored.function.is_some() && scored.mutants.iter().all(is_settled) {
        return vec![scored.mutants.iter().copied().filter(|it| it.verdict.status.is_survivor()).collect()];
    }
    let has_run_between = |after: usize, before: usize| {
        scored.file.lines.as_ref().is_some_and(|lines| lines.has_run_any(after + 1..before))
    };
    let (mut groups, mut is_unreached_stretch) = (Vec::<Vec<&MutantResult>>::new(), false);
    // The end of the last group's code, and the line of its last member.
    let (mut end, mut line) = (0, 0);
    // The condition that is never true, as long as only its own parts have followed.
    let mut guard: Option<Span> = None;
    for &mutant in &scored.mutants {
        let is_unreached = mutant.verdict.status == Status::NoCoverage;
        if mutant.verdict.status.is_survivor() {
            let may_go_on = is_unreached_stretch && scored.function.is_some() || guard.is_some();
            let joins = is_unreached && may_go_on && !has_run_between(scored.file.source.line_of(end), mutant.line())
                || mutant.span.end <= end
                || mutant.line() == line;
            match groups.last_mut().filter(|_| joins) {
                Some(group) => group.push(mutant),
                None => groups.push(vec![mutant]),
            }
            (end, line) = (end.max(mutant.span.end), mutant.line());
        }
        if mutant.verdict.status.is_survivor() || mutant.verdict.status.is_detected() {
            is_unreached_stretch = is_unreached;
            let is_guard = mutant.verdict.diagnosis == Some(Diagnosis::NeverInfected)
                && mutant.replacement.trim().eq_ignore_ascii_case("false");
            guard = guard.filter(|it| it.contains(mutant.span)).or(is_guard.then_some(mutant.span));
        }
    }
    groups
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
