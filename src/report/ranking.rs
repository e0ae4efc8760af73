//! Which survivors a reader should see first.

use std::collections::HashSet;

use crate::model::{Change, Diagnosis, Judged, Operator, Results};

/// New ones first, and among those the ones whose advice is the most exact.
pub(super) fn most_useful_first(results: &Results) -> Vec<&Judged> {
    let mut survivors: Vec<&Judged> = results.survivors().collect();
    survivors.sort_by_key(|mutant| {
        let kind = match mutant.operator {
            Operator::Body => 0,
            Operator::Boundary | Operator::Comparison | Operator::Logical => 1,
            Operator::Literal | Operator::Method => 3,
            _ => 2,
        };
        (mutant.change != Some(Change::New), mutant.verdict.diagnosis == Some(Diagnosis::NotReached), kind)
    });
    survivors
}

/// One test often ends all survivors of a line, and all of a function that no test runs.
pub(super) fn one_a_line(results: &Results) -> Vec<&Judged> {
    let (mut lines, mut unrun) = (HashSet::new(), Vec::<&Judged>::new());
    let mut survivors = most_useful_first(results);
    survivors.retain(|&mutant| {
        let is_inside = |body: &&Judged| body.source.path == mutant.source.path && body.span.contains(mutant.span);
        let is_unreached = mutant.verdict.diagnosis == Some(Diagnosis::NotReached);
        let is_kept =
            !(is_unreached && unrun.iter().any(is_inside)) && lines.insert((&mutant.source.path, mutant.line()));
        unrun.extend((is_kept && is_unreached && mutant.operator == Operator::Body).then_some(mutant));
        is_kept
    });
    survivors
}
