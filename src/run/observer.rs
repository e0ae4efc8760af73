//! What a run tells its user interface.

use std::time::Duration;

use crate::model::{Judged, ProjectResult};

pub trait Observer {
    /// This many verdicts come from a run that was stopped.
    fn resumed(&mut self, verdicts: usize);
    /// This many trials lie ahead, in the run proper or in its audit.
    fn begin(&mut self, trials: usize, is_audit: bool);
    fn preparing(&mut self, project: &ProjectResult);
    fn ready(&mut self, project: &ProjectResult, tests: Option<usize>, mutants: usize, work: Duration);
    fn judged(&mut self, mutant: &Judged);
    /// A kill is in doubt, and its mutant will be judged again.
    fn voided(&mut self);
    /// One mutant was judged again, and its verdict stands.
    fn confirmed(&mut self);
    fn warned(&mut self, project: &ProjectResult, warning: &str);
    /// The project cannot be judged, and this many of its trials will not happen.
    fn blocked(&mut self, project: &ProjectResult, dropped: usize);
}
