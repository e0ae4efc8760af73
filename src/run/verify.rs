//! The self-audit: which verdicts the plain engine checks, and what counts as a disagreement. Pure.

use std::collections::BTreeMap;

use crate::model::{Engine, Results, Status};

/// As many as asked for, as (project, mutant), taken in turn from every status of every project.
pub(super) fn choose(results: &Results, count: usize, seed: u64) -> Vec<(usize, usize)> {
    let mut candidates = Vec::new();
    for (project, result) in
        results.projects.iter().enumerate().filter(|(_, result)| result.obstacle.is_none() && !result.is_untested)
    {
        let is_checkable = |mutant: &usize| {
            let verdict = &result.mutants[*mutant].verdict;
            verdict.engine == Engine::Fast && verdict.status.is_decided()
        };
        candidates.extend((0..result.mutants.len()).filter(is_checkable).map(|mutant| (project, mutant)));
    }
    fastrand::Rng::with_seed(seed).shuffle(&mut candidates);
    let mut drawn: BTreeMap<(usize, Status), usize> = BTreeMap::new();
    candidates.sort_by_cached_key(|&(project, mutant)| {
        let turn = drawn.entry((project, results.projects[project].mutants[mutant].verdict.status)).or_default();
        *turn += 1;
        *turn
    });
    candidates.truncate(count);
    candidates
}

/// A kill and a timeout agree, and so do the two kinds of survivor.
pub(super) fn agree(fast: Status, plain: Status) -> bool {
    fast == plain || fast.is_detected() && plain.is_detected() || fast.is_survivor() && plain.is_survivor()
}
