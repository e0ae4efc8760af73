//! `--baseline`: compares a run's survivors with those of an earlier report.

use std::collections::{HashMap, HashSet};

use crate::model::{BaselineSummary, Change, MutantResult, Operator, Results, Status, StatusCounts};

/// Marks each mutant as new, unchanged or fixed, and summarises the baseline's score for the same code.
pub fn compare_with_baseline(results: &mut Results, baseline: &Results) {
    let before: HashMap<&str, Status> = baseline.mutants().map(|it| (it.id.as_str(), it.verdict.status)).collect();
    let knows_merge_base = results.run_scope.since.is_some();
    let used: HashSet<Operator> = baseline.mutants().map(|mutant| mutant.operator).collect();
    let was_in_use = |operator: Operator| {
        operator.is_in_every_version()
            || used.contains(&operator)
            || baseline.origin.default_operators.iter().any(|it| it == operator.name())
    };
    for mutant in results.mutants_mut() {
        let against_merge_base = mutant.change.filter(|_| knows_merge_base);
        mutant.change = match was_in_use(mutant.operator) {
            true => change(before.get(mutant.id.as_str()).copied(), mutant.verdict.status, against_merge_base),
            // The operator has been added or turned on since, so the baseline cannot show that a survivor is new.
            false => against_merge_base.or(mutant.verdict.status.is_survivor().then_some(Change::Unchanged)),
        };
    }

    let now: HashMap<&str, Status> = results.mutants().map(|it| (it.id.as_str(), it.verdict.status)).collect();
    let operators: HashSet<_> = results.mutants().map(|mutant| mutant.operator).collect();
    // Only a run over whole files shows that a mutant is gone.
    let whole_files: HashSet<&str> =
        results.mutants().filter(|_| results.run_scope.since.is_none()).map(|it| it.source.path.as_str()).collect();
    let is_gone = |mutant: &&MutantResult| {
        !now.contains_key(mutant.id.as_str())
            && whole_files.contains(&*mutant.source.path)
            && operators.contains(&mutant.operator)
    };
    let is_comparable =
        |it: &&MutantResult| is_gone(it) || now.get(it.id.as_str()).is_some_and(|status| status.is_decided());
    results.baseline = Some(BaselineSummary {
        score: baseline
            .mutants()
            .filter(is_comparable)
            .map(|mutant| mutant.verdict.status)
            .collect::<StatusCounts>()
            .score(),
        seconds: baseline.seconds,
        exclusions: Some(baseline.excluded().filter(|it| is_gone(it) || now.contains_key(it.id.as_str())).count()),
        gone: baseline.survivors().filter(is_gone).count(),
    });
}

/// Classifies one mutant. The baseline may be older or narrower than the merge base, so a survivor in either is not
/// new.
fn change(before: Option<Status>, now: Status, against_merge_base: Option<Change>) -> Option<Change> {
    match before {
        Some(before) if before.is_survivor() && now.is_detected() => Some(Change::Fixed),
        _ if !now.is_survivor() => None,
        Some(before) if before.is_survivor() => Some(Change::Unchanged),
        _ if against_merge_base == Some(Change::Unchanged) => against_merge_base,
        Some(Status::Pending | Status::RuntimeError) => against_merge_base,
        _ => Some(Change::New),
    }
}
