//! Groups the survivors that one test would end.

use std::cmp::Reverse;

use crate::model::{FunctionMetrics, MutantResult, ProjectResult, Results, Span, Status};
use crate::report::ranking::rank;

pub struct Cause<'a> {
    pub project: &'a ProjectResult,
    pub function: Option<Span>,
    /// The one to show comes first.
    pub survivors: Vec<&'a MutantResult>,
}

/// The most useful first, and last those on which somebody has said that no test is due.
pub fn causes<'a>(results: &'a Results, is_wanted: impl Fn(&MutantResult) -> bool) -> Vec<Cause<'a>> {
    let mut causes = Vec::new();
    for project in &results.projects {
        for part in project.file_metrics().flat_map(|file| file.parts) {
            for mut survivors in groups(&part) {
                survivors.retain(|mutant| !mutant.is_triaged_out() && is_wanted(mutant));
                survivors.sort_by_key(|mutant| rank(mutant));
                let function = part.function.map(|function| function.span);
                causes.extend((!survivors.is_empty()).then_some(Cause { project, function, survivors }));
            }
        }
    }
    causes.sort_by_key(|cause| {
        let (is_set_aside, is_old, is_unreached, kind) = rank(cause.survivors[0]);
        (is_set_aside, is_old, is_unreached && cause.survivors.len() < 3, kind.min(2), Reverse(cause.survivors.len()))
    });
    causes
}

/// A survivor joins the one before it if that holds it or shares its line, or if no test runs the code from there to here.
fn groups<'a>(part: &FunctionMetrics<'a>) -> Vec<Vec<&'a MutantResult>> {
    let (mut groups, mut is_unreached_stretch) = (Vec::<Vec<&MutantResult>>::new(), false);
    for &mutant in
        part.mutants.iter().filter(|mutant| mutant.verdict.status.is_detected() || mutant.verdict.status.is_survivor())
    {
        let is_unreached = mutant.verdict.status == Status::NoCoverage;
        let joins = |group: &&mut Vec<&MutantResult>| {
            is_unreached && is_unreached_stretch && part.function.is_some()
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
