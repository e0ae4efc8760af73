//! Groups the survivors that one new test would kill. Each group is one finding in every output.

use std::collections::HashMap;

use super::ranking::{Place, changes_only_wording, finding_rank, rank};
use crate::model::{
    Change, Diagnosis, FileMetrics, FunctionMetrics, MutantResult, Operator, ProjectResult, Results, Span, Status,
    relative_to,
};

/// The folders, at the top of a project, that usually hold its developers' scripts.
const SCRIPT_FOLDERS: [&str; 4] = ["scripts", "script", "tools", "ci"];

/// A group of survivors in one function or script that one new test would probably kill.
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
    let best_first = |survivors: &mut Vec<&MutantResult>| survivors.sort_by_cached_key(|mutant| rank(mutant));
    ranked_groups(results, is_wanted, |scored| joined_by_wording(joined_by_evidence(neighbours(scored))), best_first)
}

fn ranked_groups<'a>(
    results: &'a Results,
    is_wanted: impl Fn(&MutantResult) -> bool,
    group: impl Fn(&FunctionMetrics<'a>) -> Vec<Vec<&'a MutantResult>>,
    order_members: impl Fn(&mut Vec<&'a MutantResult>),
) -> Vec<SurvivorGroup<'a>> {
    let mut causes = Vec::new();
    for project in &results.projects {
        let mut add = |mut survivors: Vec<&'a MutantResult>, function, place_of: &dyn Fn(Span) -> Place| {
            survivors.retain(|it| it.verdict.status.is_survivor() && !it.is_triaged_out() && is_wanted(it));
            order_members(&mut survivors);
            if let Some(best) = survivors.first() {
                let rank = finding_rank(&survivors, place_of(best.span));
                causes.push((rank, SurvivorGroup { project, function, survivors }));
            }
        };
        for file in project.file_metrics() {
            if is_untested_script(project, &file) {
                add(file.mutants.iter().collect(), None, &|_| Place::Script);
                continue;
            }
            for scored in file.by_function {
                let conditions = outermost_spans(&scored, Operator::Condition);
                let place_of = |span: Span| span.enclosing(&conditions).map_or(Place::Elsewhere, |_| Place::Condition);
                for survivors in group(&scored) {
                    add(survivors, scored.function.map(|function| function.span), &place_of);
                }
            }
        }
    }
    causes.sort_by_key(|(rank, _)| *rank);
    causes.into_iter().map(|(_, cause)| cause).collect()
}

/// Returns whether a file lies among the developers' scripts, and no test runs any of it.
fn is_untested_script(project: &ProjectResult, file: &FileMetrics) -> bool {
    let top = relative_to(&file.file.source.path, &project.path).split_once('/');
    top.is_some_and(|(folder, _)| SCRIPT_FOLDERS.contains(&folder))
        && file.metrics.covered_lines == 0
        && !file.mutants.iter().any(|it| it.verdict.status.is_detected() || it.verdict.status == Status::Survived)
}

/// Returns the sorted spans of one operator's mutants in a function, without those that lie inside another.
fn outermost_spans(scored: &FunctionMetrics, operator: Operator) -> Vec<Span> {
    let mut spans = Vec::from_iter(scored.mutants.iter().filter(|it| it.operator == operator).map(|it| it.span));
    spans.dedup_by(|inner, outer| outer.contains(*inner));
    spans
}

/// Groups one function's survivors. They are all one group if the tests notice no fault in it. Otherwise a survivor joins
/// the previous group if it lies inside a member or shares its line or its literal table, if no test runs the code between
/// them, or if it starts the branch of a member's condition that is never true.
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
    let tables = outermost_spans(scored, Operator::Literal);
    // Outside functions, each definition needs a test of its own, unless no test so much as loads the file.
    let is_one_unit = scored.function.is_some() || scored.file.lines.is_some() && !has_run_between(0, usize::MAX);
    let (mut groups, mut is_unreached_stretch) = (Vec::<Vec<&MutantResult>>::new(), false);
    // The end of the last group's code, and the line of its last member.
    let (mut end, mut line) = (0, 0);
    // The condition that is never true, as long as only its own parts have followed.
    let mut guard: Option<Span> = None;
    for &mutant in &scored.mutants {
        let is_unreached = mutant.verdict.status == Status::NoCoverage;
        if mutant.verdict.status.is_survivor() {
            let may_go_on = is_unreached_stretch && is_one_unit || guard.is_some();
            let joins = is_unreached && may_go_on && !has_run_between(scored.file.source.line_of(end), mutant.line())
                || mutant.span.end <= end
                || mutant.line() == line
                || mutant.span.enclosing(&tables).is_some_and(|table| table.start < end);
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

/// Joins the groups that change only wording, since the reader decides for all of them whether to check it.
fn joined_by_wording(groups: Vec<Vec<&MutantResult>>) -> Vec<Vec<&MutantResult>> {
    let (wording, mut others): (Vec<_>, Vec<_>) =
        groups.into_iter().partition(|group| group.iter().all(|it| changes_only_wording(it)));
    others.push(wording.concat());
    others
}
