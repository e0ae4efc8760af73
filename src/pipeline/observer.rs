//! What a run tells its user interface.

use std::time::Duration;

use crate::model::{MutantResult, ProjectResult};

/// The purpose for which a set of mutants is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunPass {
    Main,
    /// The plain engine checks some of the fast engine's verdicts.
    Verification,
    /// Survivors are judged as they were before the change.
    MergeBase,
}

/// Follows a run as it goes. All methods are called on the thread that started the run.
pub trait RunObserver {
    /// Reports something about the run's scope that the user may not expect.
    fn noted(&mut self, note: &str);
    /// Reports how many mutants this pass will give a verdict, from the cache or from trials.
    fn selected(&mut self, mutants: usize, pass: RunPass);
    /// Reports a mutant whose verdict came from the cache.
    fn verdict_reused(&mut self, mutant: &MutantResult);
    /// Reports how many of a project's verdicts came from the cache with no baseline, and why none can, if that is so.
    fn cache_consulted(&mut self, project: &ProjectResult, verdicts: usize, refusal: Option<&str>);
    /// Reports that the workers are starting on this many mutants.
    fn trials_started(&mut self, mutants: usize, pass: RunPass);
    /// Reports that a project's build and baseline have begun.
    fn preparing(&mut self, project: &ProjectResult);
    /// Reports that a project's tests are run with no mutant, to see whether they read a changed file.
    fn observing(&mut self, project: &ProjectResult);
    /// Reports that a project's baseline has passed. `work` estimates the time that one worker would need.
    fn ready(&mut self, project: &ProjectResult, tests: Option<usize>, mutants: usize, work: Duration);
    /// Reports a mutant's verdict from trials.
    fn judged(&mut self, mutant: &MutantResult);
    /// Reports that a kill has become void, so that its mutant will be judged again.
    fn voided(&mut self);
    /// Reports that the plain engine has judged one more mutant again.
    fn verified(&mut self);
    /// Reports that this many of the announced mutants will not be judged.
    fn dropped(&mut self, mutants: usize);
    /// Reports a warning about a project.
    fn warned(&mut self, project: &ProjectResult, warning: &str);
    /// Reports that a project cannot be judged.
    fn blocked(&mut self, project: &ProjectResult);
    /// Reports that the last trial is over.
    fn finished(&mut self);
    /// Reports that a project is no part of the run, and why.
    fn left_out(&mut self, project: &str, reason: &str);
}
