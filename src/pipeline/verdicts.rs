//! Gets a verdict for each selected mutant: from the cache where possible, and otherwise from trials.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use tracing::debug;

use super::events::warn_once;
use super::observer::RunPass;
use super::state::MutationRun;
use super::trials::run_trials;
use crate::cache::ProjectCache;
use crate::model::{Engine, Status};
use crate::results::coverage;
use crate::select::{MutantPosition, after_first_gap, by_project};

/// Gives each selected mutant a verdict, unless the run is stopped first.
pub(super) fn reuse_or_run(
    run: &mut MutationRun,
    selected: &[MutantPosition],
    pass: RunPass,
    uses_cache: bool,
) -> Result<()> {
    run.observer.selected(selected.len(), pass);
    let projects = by_project(selected);
    let mut remaining = Vec::new();
    for (&project, mutants) in &projects {
        warn_about_caveats(run, project);
        let reused = if uses_cache { reuse(run, project, mutants) } else { HashSet::new() };
        let (path, to_run) = (run.projects[project].configured.path(), mutants.len() - reused.len());
        debug!(project = path, uses_cache, reused = reused.len(), to_run, "looked for stored verdicts");
        let others = Vec::from_iter(mutants.iter().copied().filter(|it| !reused.contains(it)));
        load_history(run, project, &others, uses_cache);
        if uses_cache {
            report_cache_use(run, project, reused.len());
        }
        remaining.extend(MutantPosition::in_project(project, others));
    }

    let known_flaky: Vec<Vec<String>> = run.results.projects.iter().map(|it| it.flaky_tests.clone()).collect();
    run_trials(run, &remaining, pass)?;
    run.projects.iter_mut().for_each(|project| project.needing_changed_test.clear());

    let mut unreliable = Vec::new();
    for (&project, mutants) in &projects {
        // The fast engine itself withdraws the kills that it has taken over.
        let is_fast = |mutant: usize| run.results.projects[project].mutants[mutant].verdict.engine == Engine::Fast;
        let has_run = |mutant: usize| remaining.binary_search(&MutantPosition { project, mutant }).is_ok();
        let unchecked = Vec::from_iter(mutants.iter().copied().filter(|&it| !(has_run(it) && is_fast(it))));
        let void = unreliable_kills(run, project, &unchecked, &known_flaky[project]);
        load_history(run, project, &Vec::from_iter(void.iter().map(|at| at.mutant)), false);
        unreliable.extend(void);
    }
    unreliable.iter().for_each(|&position| run.set_pending(position));
    run_trials(run, &unreliable, pass)?;
    run.projects.iter_mut().for_each(|project| project.history = None);

    if run.results.run_scope.is_cut_short {
        run.results.run_scope.is_sample |= run.projects.iter().any(|project| project.ranks.is_some());
        projects.into_iter().for_each(|(project, mutants)| keep_a_fair_sample(run, project, mutants));
    }
    Ok(())
}

fn warn_about_caveats(run: &mut MutationRun, project: usize) {
    let result = &mut run.results.projects[project];
    for caveat in run.projects[project].configured.tools.caveats() {
        warn_once(run.observer, result, caveat);
    }
}

/// Restores a project's stored coverage, flaky tests and verdicts, and returns the mutants that now have a verdict.
fn reuse(run: &mut MutationRun, index: usize, mutants: &[usize]) -> HashSet<usize> {
    let (project, result) = (&run.projects[index], &mut run.results.projects[index]);
    let mut lines = run.database.coverage(project.cache.key);
    lines.retain(|path, _| run.measured_files.contains(path));
    coverage::set_lines(result, lines);
    result.flaky_tests = run.database.flaky_tests(project.cache.key);
    project.reliability.found_flaky(result.flaky_tests.clone());

    let unconditional = mutants.iter().copied().filter(|mutant| !project.needing_changed_test.contains(mutant));
    let reused = project.cache.reuse_verdicts(run.database, result, unconditional);
    reused.iter().for_each(|&mutant| run.observer.verdict_reused(&result.mutants[mutant]));
    reused.into_iter().collect()
}

/// Outlines a project's code if the fast engine will judge these mutants, and with `uses_cache` loads their last verdicts.
fn load_history(run: &mut MutationRun, index: usize, mutants: &[usize], uses_cache: bool) {
    let project = &mut run.projects[index];
    let is_fast = run.session.settings.engine == Engine::Fast && project.configured.tools.fast_support().is_ok();
    let ids = Vec::from_iter(mutants.iter().filter(|_| uses_cache).map(|&mutant| project.mutants[mutant].id.as_str()));
    let load = || Arc::new(project.cache.history(run.database, &project.configured, run.index, &ids));
    project.history = (is_fast && !mutants.is_empty()).then(load);
}

/// Tells the observer how many verdicts need no baseline, or why no verdict can be reused even after one.
fn report_cache_use(run: &mut MutationRun, index: usize, reused: usize) {
    let project = &mut run.projects[index];
    project.has_earlier_run = reused > 0 || project.cache.changed_input.is_some();
    let last_runs = project.history.iter().flat_map(|history| history.verdicts.values()).map(|last| &last.run);
    let reason = match last_runs.min() {
        Some(run) => run.clone().err(),
        None => project.input_change(),
    };
    run.observer.cache_consulted(&run.results.projects[index], reused, reason.as_deref());
}

/// Returns the reused kills that this run's flaky or clashing tests have made void.
fn unreliable_kills(
    run: &mut MutationRun,
    index: usize,
    mutants: &[usize],
    known_flaky: &[String],
) -> Vec<MutantPosition> {
    let (project, result) = (&run.projects[index], &run.results.projects[index]);
    let flaky = project.reliability.flaky_tests();
    let masked = flaky.iter().map(|test| run.session.secrets.mask(test).into_owned());
    let newly_flaky = masked.filter(|test| !known_flaky.contains(test)).collect();
    let has_clashed = project.reliability.is_serial();
    let void = project.cache.discard_unreliable_kills(run.database, result, mutants, &newly_flaky, has_clashed);
    MutantPosition::in_project(index, void).collect()
}

/// After a budget has run out, withholds the verdicts that would bias the sample. They stay in the database for the
/// next run.
fn keep_a_fair_sample(run: &mut MutationRun, index: usize, mut mutants: Vec<usize>) {
    let (project, result) = (&run.projects[index], &run.results.projects[index]);
    let Some(ranks) = &project.ranks else { return };
    mutants.retain(|mutant| !project.dropped.contains(mutant));
    let withheld = after_first_gap(&mutants, ranks, |mutant| result.mutants[mutant].verdict.status == Status::Pending);
    MutantPosition::in_project(index, withheld).for_each(|position| run.set_pending(position));
}

/// Removes from the cache the verdicts whose trials may have read a file while the user changed it.
pub(super) fn discard_verdicts_on_edited_files(run: &mut MutationRun) {
    if !run.results.projects.iter().any(ProjectCache::has_new_verdicts) {
        return;
    }
    let edited = run.session.snapshot.files.uncopied_edits();
    for (project, result) in run.projects.iter().zip(&run.results.projects).filter(|_| !edited.is_empty()) {
        let file = edited.iter().find(|edited| project.cache.depends_on(edited));
        if let Some(file) = file.filter(|_| ProjectCache::has_new_verdicts(result)) {
            debug!(project = result.path, file, "an input changed during the run, so the new verdicts are not cached");
            project.cache.discard_new_verdicts(run.database, result);
            run.results.run_scope.gaps.push(format!(
                "{file} changed during the run, and was among the files too large to copy at its start. \
                 The tests of {} may have read either version, so run it again.",
                result.path
            ));
        }
    }
}
