//! Which survivors a reader should see first.

use std::collections::HashSet;

use crate::model::{Change, Diagnosis, FunctionMetrics, MutantResult, Operator, Results, TriageClass};

/// New ones first, and among those the ones whose advice is the most exact.
pub(super) fn most_useful_first(results: &Results) -> Vec<&MutantResult> {
    let mut survivors: Vec<&MutantResult> = results.survivors().collect();
    survivors.sort_by_key(|mutant| rank(mutant));
    survivors
}

/// Whether it is set aside, whether it is old, whether it is unreached, and how vague its operator is.
pub(super) fn rank(mutant: &MutantResult) -> (bool, bool, bool, u8) {
    let kind = match mutant.operator {
        Operator::Body => 0,
        Operator::Boundary | Operator::Comparison | Operator::Logical => 1,
        Operator::Literal | Operator::Method => 3,
        _ => 2,
    };
    let is_set_aside =
        mutant.decision.as_ref().is_some_and(|it| it.class == TriageClass::DeadCode || it.proposed.is_some());
    (is_set_aside, mutant.change != Some(Change::New), mutant.verdict.diagnosis == Some(Diagnosis::NotReached), kind)
}

/// One test often ends all survivors of a line, and all of a function that no test runs or checks.
pub(super) fn one_a_line(results: &Results) -> Vec<&MutantResult> {
    let is_one_finding = |part: &FunctionMetrics| part.bodies().all(|body| !body.verdict.status.is_detected());
    let parts: Vec<FunctionMetrics> = results.parts().filter(is_one_finding).collect();
    let whole: HashSet<&String> = parts.iter().flat_map(FunctionMetrics::bodies).map(|body| &body.id).collect();
    let (mut lines, mut unchecked) = (HashSet::new(), Vec::<&MutantResult>::new());
    let mut survivors = most_useful_first(results);
    survivors.retain(|&mutant| {
        let is_inside =
            |body: &&MutantResult| body.source.path == mutant.source.path && body.span.contains(mutant.span);
        let is_kept = !unchecked.iter().any(is_inside) && lines.insert((&mutant.source.path, mutant.line()));
        unchecked.extend((is_kept && whole.contains(&mutant.id)).then_some(mutant));
        is_kept
    });
    survivors
}
