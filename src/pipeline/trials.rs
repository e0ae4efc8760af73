//! Hands mutants to the scheduler, and collects its verdicts.

use std::collections::BTreeMap;

use anyhow::Result;

use super::events::{JobProgress, apply_event};
use super::observer::RunPass;
use super::state::MutationRun;
use crate::changes::files_that_choose_modules;
use crate::debug::InternalError;
use crate::model::{Disagreement, Engine, Event, Status, Verdict};
use crate::scheduler::{ProjectJob, run_jobs};
use crate::select::{MutantPosition, by_project, verification};
use crate::system::watchdog;

/// Judges these mutants with trials, and puts their verdicts into the results and the database.
pub(super) fn run_trials(run: &mut MutationRun, mutants: &[MutantPosition], pass: RunPass) -> Result<()> {
    collect_events(run, mutants, pass, apply_event)
}

/// Judges `count` of the fast engine's mutants again with the plain engine, whose verdict wins.
pub(super) fn verify(run: &mut MutationRun, count: usize, seed: u64) -> Result<()> {
    let chosen = verification::choose(&run.results, count, seed);
    // The verdicts are compared only at the end, since a later one may replace an earlier one.
    let mut verdicts = BTreeMap::new();
    collect_events(run, &chosen, RunPass::Verification, |run, job, event| match event {
        Event::Judged { mutant, verdict } => {
            if verdicts.insert(job.position(mutant), verdict).is_none() {
                run.observer.verified();
            }
        }
        Event::VerdictWithdrawn { .. } => {}
        event => apply_event(run, job, event),
    })?;
    verdicts.into_iter().for_each(|(position, verdict)| compare_with_plain(run, position, verdict));
    run.database.flush();
    Ok(())
}

fn collect_events(
    run: &mut MutationRun,
    mutants: &[MutantPosition],
    pass: RunPass,
    mut on_event: impl FnMut(&mut MutationRun, &mut JobProgress, Event),
) -> Result<()> {
    if mutants.is_empty() || watchdog::is_stopping() {
        run.results.run_scope.is_cut_short |= !mutants.is_empty();
        return Ok(());
    }
    let mut progress =
        Vec::from_iter(by_project(mutants).into_iter().map(|(project, own)| JobProgress::new(project, own)));
    // The largest project comes first, so that no worker is left alone with it at the end.
    progress.sort_by_key(|job| std::cmp::Reverse(job.remaining));
    let jobs: Vec<ProjectJob> = progress.iter().map(|job| make_job(run, job, pass)).collect();

    tracing::debug!(?pass, mutants = mutants.len(), projects = jobs.len(), "starting the workers");
    run.observer.trials_started(mutants.len(), pass);
    let session = run.session;
    let engine = if pass == RunPass::Verification { Engine::Plain } else { session.settings.engine };
    let outcome = run_jobs(&session.worker_settings(engine), &jobs, |events| {
        events.into_iter().for_each(|(job, event)| on_event(run, &mut progress[job], event));
        run.database.flush();
    });
    let is_interrupted = watchdog::is_stopping() || outcome.is_err();
    // After a bug in polymut the verdicts so far are still worth a report.
    outcome.or_else(|error| error.downcast::<InternalError>().map(|error| error.record()))?;

    for job in progress.iter_mut().filter(|job| job.remaining > 0) {
        run.results.projects[job.project].seconds += job.stop_clock();
        run.results.run_scope.is_cut_short |= is_interrupted;
    }
    Ok(())
}

fn make_job(run: &MutationRun, progress: &JobProgress, pass: RunPass) -> ProjectJob {
    let (project, result) = (&run.projects[progress.project], &run.results.projects[progress.project]);
    let mutants = || progress.mutants.iter().copied();
    let earlier_status = |mutant: usize| {
        if pass == RunPass::Verification { result.mutants[mutant].verdict.status } else { Status::Pending }
    };
    let sources = result.files.iter().map(|file| &file.source);
    let measured_files = Vec::from_iter(sources.filter(|source| run.measured_files.contains(&source.path)).cloned());
    // `--verify` also checks the choice of modules, and the worth of tests is judged among all of them.
    let module_files = if pass == RunPass::Verification || run.session.finds_all_killers {
        Vec::new()
    } else {
        let in_scope = mutants().map(|mutant| &project.mutants[mutant].source).chain(&measured_files);
        files_that_choose_modules(&project.configured, run.index, in_scope.map(|source| source.path.as_str()))
    };
    // The recorded kills name mutants by their index in an earlier job.
    project.reliability.forget_kills();
    ProjectJob {
        project: project.configured.project.clone(),
        tools: project.configured.tools.clone(),
        language: Some(project.configured.language),
        cache_name: project.configured.id(),
        mutants: mutants().map(|mutant| project.mutants[mutant].clone()).collect(),
        measured_files,
        earlier_statuses: mutants().map(earlier_status).collect(),
        reliability: project.reliability.clone(),
        ranks: project.ranks.as_ref().map(|ranks| mutants().map(|mutant| ranks[mutant]).collect()),
        changed_tests: project.changed_tests.clone(),
        needing_changed_test: mutants()
            .enumerate()
            .filter(|(_, it)| project.needing_changed_test.contains(it))
            .map(|(at, _)| at)
            .collect(),
        history: project.history.clone().filter(|_| pass != RunPass::Verification),
        unread_files: project.cache.unread.clone(),
        module_files,
    }
}

fn compare_with_plain(run: &mut MutationRun, MutantPosition { project, mutant }: MutantPosition, plain: Verdict) {
    let (key, judged) = (run.projects[project].cache.key, &mut run.results.projects[project].mutants[mutant]);
    run.results.verified += 1;
    if !verification::agree(judged.verdict.status, plain.status) {
        let disagreement = Disagreement { id: judged.id.clone(), fast: judged.verdict.status, plain: plain.status };
        run.results.disagreements.push(disagreement);
        judged.verdict = plain;
        match judged.verdict.status {
            Status::RuntimeError => run.database.forget(key, &judged.id),
            _ => run.database.record(key, judged),
        }
    }
}
