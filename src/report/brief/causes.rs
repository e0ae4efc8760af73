//! Groups the survivors that share a cause, so that one new test would kill them all.

use std::cmp::Reverse;

use crate::model::{FunctionMetrics, MutantResult, ProjectResult, Results, Span, Status};
use crate::report::ranking::rank;

/// A group of survivors in one function that one new test would probably kill.
pub struct SurvivorGroup<'a> {
    pub project: &'a ProjectResult,
    /// The span of the function, or `None` for code outside all functions.
    pub function: Option<Span>,
    /// The survivors, with the one to show first.
    pub survivors: Vec<&'a MutantResult>,
}

/// Groups the survivors that `is_wanted` accepts. The most useful groups come first, and last come those for which
/// triage says that no test is needed.
pub fn causes<'a>(results: &'a Results, is_wanted: impl Fn(&MutantResult) -> bool) -> Vec<SurvivorGroup<'a>> {
    let mut causes = Vec::new();
    for project in &results.projects {
        for scored in project.file_metrics().flat_map(|file| file.by_function) {
            for mut survivors in groups(&scored) {
                survivors.retain(|mutant| !mutant.is_triaged_out() && is_wanted(mutant));
                survivors.sort_by_key(|mutant| rank(mutant));
                let function = scored.function.map(|function| function.span);
                causes.extend((!survivors.is_empty()).then_some(SurvivorGroup { project, function, survivors }));
            }
        }
    }
    causes.sort_by_key(|cause| {
        let (is_set_aside, is_old, is_unreached, kind) = rank(cause.survivors[0]);
        (is_set_aside, is_old, is_unreached && cause.survivors.len() < 3, kind.min(2), Reverse(cause.survivors.len()))
    });
    causes
}

/// Groups one function's survivors. A survivor joins the previous group if it lies inside a member or shares its line,
/// or if no test runs the code between them.
fn groups<'a>(scored: &FunctionMetrics<'a>) -> Vec<Vec<&'a MutantResult>> {
    let (mut groups, mut is_unreached_stretch) = (Vec::<Vec<&MutantResult>>::new(), false);
    for &mutant in scored
        .mutants
        .iter()
        .filter(|mutant| mutant.verdict.status.is_detected() || mutant.verdict.status.is_survivor())
    {
        let is_unreached = mutant.verdict.status == Status::NoCoverage;
        let joins = |group: &&mut Vec<&MutantResult>| {
            is_unreached && is_unreached_stretch && scored.function.is_some()
                || group.iter().any(|other| other.span.contains(mutant.span) || other.line() == mutant.line())
        };
        match groups.last_mut().filter(joins) {
            _ if mutant.verdict.status.is_detected() => {}
            Some(group) => group.push(mutant),
            None => groups.push(vec![mutant]),
        }
        is_unreached_stretch = is_unreached;
    }
    groups
}
