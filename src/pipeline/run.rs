//! The steps of `polymut run`, in order.

use std::path::PathBuf;

use anyhow::Result;

use super::inputs::RunInputs;
use super::observer::RunObserver;
use super::options::RunOptions;
use super::session::{self, RunSession};
use super::state::MutationRun;
use super::{change_scope, new_survivors, selection, trials, verdicts};
use crate::cache::FileIndex;
use crate::model::Results;
use crate::results::triage;

/// A finished run. Its sandboxes are removed when this is dropped.
pub struct RunOutcome {
    pub results: Results,
    /// The path of the JSON report, or why it could not be written.
    pub report: Result<PathBuf>,
    _session: RunSession,
}

/// Judges the mutants that the options ask for, and writes the reports into the output folder.
pub fn run(options: &RunOptions, observer: &mut dyn RunObserver) -> Result<RunOutcome> {
    // Read the configuration, the git diff and earlier reports, and find the projects.
    let level = session::begin(&options.session)?;
    let mut inputs = RunInputs::read(options)?;

    // Take a snapshot, find out which tests a change affects, and generate the mutants.
    let (mut session, mut database) = RunSession::open(&options.session, &inputs.repository, level)?;
    let index = FileIndex::new(&session.snapshot);
    change_scope::analyse(&mut inputs, options, &session, &index, &mut database, observer)?;
    let mutants = inputs.generate_mutants(&session.snapshot)?;
    let decisions = inputs.find_triage_decisions(&session.snapshot);

    // Compute each project's cache key, and choose the mutants to judge.
    let mut run = MutationRun::new(mutants, &index, &session, &mut database, observer);
    run.results.run_scope = inputs.run_scope.clone();
    decisions.label(&mut run.results);
    let selected = selection::select_mutants(&mut run, &options.selection, &inputs, &index);

    // Give each a verdict: from the cache if possible, and otherwise from trials.
    let deadline = session::set_stop_conditions(options);
    selected.judge(&mut run, options)?;
    trials::verify(&mut run, options.verify, options.selection.seed)?;
    verdicts::discard_verdicts_on_edited_files(&mut run);
    triage::exclude_triaged(&mut run.results);

    // Under `--since`, find out which survivors the change has caused.
    let unclassified = new_survivors::mark_on_changed_lines(&mut run, &inputs);
    let mut results = run.into_results();
    drop(index);
    new_survivors::classify(&mut results, &unclassified, &inputs, options, &mut session, &mut database, observer)?;
    drop(deadline);
    observer.finished();

    // Add coverage and gates, and write the reports.
    inputs.complete(&mut results, session.started);
    Ok(RunOutcome { report: options.session.out.save(&results), results, _session: session })
}
