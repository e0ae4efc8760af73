//! Under `--since`, tells the survivors that the change has caused from those that were there before.

use std::collections::HashSet;

use anyhow::Result;

use super::inputs::RunInputs;
use super::observer::{RunObserver, RunPass};
use super::options::RunOptions;
use super::session::RunSession;
use super::state::MutationRun;
use super::verdicts::reuse_or_run;
use crate::cache::{FileIndex, ResultsDatabase};
use crate::changes::MergeBaseIds;
use crate::discovery::ConfiguredProject;
use crate::model::{Change, Mutant, Results};

/// Marks the survivors on changed lines as new. Returns, by project, those that a changed test has brought into scope
/// and that the `--baseline` report does not have as survivors.
pub(super) fn mark_on_changed_lines(
    run: &mut MutationRun,
    inputs: &RunInputs,
) -> Vec<(ConfiguredProject, Vec<Mutant>)> {
    let Some(changes) = &inputs.changes else { return Vec::new() };
    let known: HashSet<&String> = inputs.gates.baseline.iter().flat_map(Results::survivors).map(|it| &it.id).collect();
    let mut unclassified = Vec::new();
    for (project, result) in run.projects.iter().zip(&mut run.results.projects) {
        let survivors =
            project.mutants.iter().zip(&mut result.mutants).filter(|(_, it)| it.verdict.status.is_survivor());
        let (touched, others): (Vec<_>, Vec<_>) = survivors.partition(|(mutant, _)| changes.touches(mutant));
        touched.into_iter().for_each(|(_, judged)| judged.change = Some(Change::New));
        let others: Vec<Mutant> =
            others.into_iter().map(|(mutant, _)| mutant).filter(|it| !known.contains(&it.id)).cloned().collect();
        unclassified.extend((!others.is_empty()).then(|| (project.configured.clone(), others)));
    }
    unclassified
}

/// Judges the `unclassified` survivors at the merge base to see which are new, which turns the session's snapshot into
/// the merge base's. Afterwards only survivors are marked as new or unchanged.
pub(super) fn classify(
    results: &mut Results,
    unclassified: &[(ConfiguredProject, Vec<Mutant>)],
    inputs: &RunInputs,
    options: &RunOptions,
    session: &mut RunSession,
    database: &mut ResultsDatabase,
    observer: &mut dyn RunObserver,
) -> Result<()> {
    if let Some(changes) = &inputs.changes {
        results.run_scope.since = Some(changes.reference.clone());
        if !unclassified.is_empty() && !results.run_scope.is_cut_short {
            let (mutants, ids) = MergeBaseIds::rewind(changes, unclassified, &mut session.snapshot.files)?;
            let index = FileIndex::new(&session.snapshot);
            let mut run = MutationRun::new(mutants, &index, session, database, observer);
            let selected = run.unskipped();
            reuse_or_run(&mut run, &selected, RunPass::MergeBase, options.uses_cache)?;
            ids.classify_survivors(results, &run.into_results());
        }
        results.projects.retain(|project| !project.mutants.is_empty() || project.error.is_some());
    }
    // `--survivors` takes its marks over from the last run, and some of those mutants have been killed since.
    results.mutants_mut().filter(|it| !it.verdict.status.is_survivor()).for_each(|mutant| mutant.change = None);
    Ok(())
}
