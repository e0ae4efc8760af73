//! What a run tells its user interface.

use std::time::Duration;

use crate::model::{MutantResult, ProjectResult};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    Main,
    /// The plain engine checks the fast one.
    Audit,
    /// Survivors are judged as they were before the change.
    MergeBase,
}

pub trait Observer {
    fn noted(&mut self, note: &str);
    /// This many mutants are to get a verdict, from the store or from trials.
    fn selected(&mut self, mutants: usize, pass: Pass);
    fn recalled(&mut self, mutant: &MutantResult);
    /// This many of a project's verdicts came from the store. `novelty` names a change that no stored verdict has seen.
    fn reused(&mut self, project: &ProjectResult, verdicts: usize, novelty: Option<&str>);
    /// This many trials lie ahead.
    fn begin(&mut self, trials: usize, pass: Pass);
    fn preparing(&mut self, project: &ProjectResult);
    fn ready(&mut self, project: &ProjectResult, tests: Option<usize>, mutants: usize, work: Duration);
    fn judged(&mut self, mutant: &MutantResult);
    /// A kill is in doubt, and its mutant will be judged again.
    fn voided(&mut self);
    /// One mutant was judged again, and its verdict stands.
    fn confirmed(&mut self);
    /// This many trials will not happen.
    fn dropped(&mut self, trials: usize);
    fn warned(&mut self, project: &ProjectResult, warning: &str);
    /// The project cannot be judged.
    fn blocked(&mut self, project: &ProjectResult);
}
