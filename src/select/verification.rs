//! `--verify`: which verdicts of the fast engine the plain one checks, and what counts as a disagreement.

use std::collections::BTreeMap;

use super::position::MutantPosition;
use crate::model::{Engine, Results, Status};

/// Draws `count` mutants that the fast engine judged, taking them in turn from each status of each project.
pub fn choose(results: &Results, count: usize, seed: u64) -> Vec<MutantPosition> {
    let mut candidates = Vec::new();
    for (project, result) in
        results.projects.iter().enumerate().filter(|(_, result)| result.error.is_none() && !result.is_untested)
    {
        let is_checkable = |mutant: &usize| {
            let verdict = &result.mutants[*mutant].verdict;
            verdict.engine == Engine::Fast && verdict.status.is_decided()
        };
        candidates
            .extend((0..result.mutants.len()).filter(is_checkable).map(|mutant| MutantPosition { project, mutant }));
    }
    fastrand::Rng::with_seed(seed).shuffle(&mut candidates);
    let mut drawn: BTreeMap<(usize, Status), usize> = BTreeMap::new();
    candidates.sort_by_cached_key(|&MutantPosition { project, mutant }| {
        let turn = drawn.entry((project, results.projects[project].mutants[mutant].verdict.status)).or_default();
        *turn += 1;
        *turn
    });
    candidates.truncate(count);
    candidates
}

/// Returns whether two statuses agree. A kill and a timeout do, and so do the two kinds of survivor.
pub fn agree(fast: Status, plain: Status) -> bool {
    fast == plain || fast.is_detected() && plain.is_detected() || fast.is_survivor() && plain.is_survivor()
}
