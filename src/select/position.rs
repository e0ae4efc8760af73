//! Addresses one mutant among all projects of a run.

use std::collections::BTreeMap;

/// A mutant's place in a run's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MutantPosition {
    /// An index into the run's projects.
    pub project: usize,
    /// An index into that project's mutants.
    pub mutant: usize,
}

impl MutantPosition {
    /// Returns the positions of these mutants of one project.
    pub fn in_project(project: usize, mutants: impl IntoIterator<Item = usize>) -> impl Iterator<Item = Self> {
        mutants.into_iter().map(move |mutant| Self { project, mutant })
    }
}

/// Groups positions by project. Each project's mutants keep their order.
pub fn by_project(positions: &[MutantPosition]) -> BTreeMap<usize, Vec<usize>> {
    let mut projects = BTreeMap::<usize, Vec<usize>>::new();
    positions.iter().for_each(|position| projects.entry(position.project).or_default().push(position.mutant));
    projects
}
