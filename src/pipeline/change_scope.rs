//! Under `--since`, finds the changed files that count as a change to each project's tests. Where no stored record
//! shows what a project reads, it runs that project's own commands with no mutant.

use std::sync::Arc;

use anyhow::Result;

use super::inputs::RunInputs;
use super::observer::RunObserver;
use super::options::RunOptions;
use super::session::RunSession;
use crate::cache::{FileIndex, ProjectCache, ResultsDatabase};
use crate::changes::ReadsProvider;
use crate::discovery::ConfiguredProject;
use crate::model::{Engine, Event, ObservedInputs, ProjectResult};
use crate::results::ReviewedChange;
use crate::scheduler::{ProjectJob, WorkerSettings, run_jobs};
use crate::system::{ChangedFile, watchdog};

/// Works out what the run's change means to each project in scope. It does nothing without `--since`.
pub(super) fn analyse(
    inputs: &mut RunInputs,
    options: &RunOptions,
    session: &RunSession,
    index: &FileIndex,
    database: &mut ResultsDatabase,
    observer: &mut dyn RunObserver,
) -> Result<()> {
    let (Some(changes), projects) = (&mut inputs.changes, &inputs.repository.projects) else { return Ok(()) };
    // What a file is to one project must not depend on which others are in scope.
    changes.analyse(projects, &inputs.repository.all_projects()?, index)?;
    let change = ReviewedChange::new(changes, &inputs.repository, &session.snapshot);
    let moved = inputs.review.moved_into_sources(&change)?;
    changes.count_as_new(&moved);

    let mut baselines = ObservedBaselines { session, index, database, observer, uses_cache: options.uses_cache };
    for note in changes.add_changed_inputs(projects, index, &mut baselines)? {
        baselines.observer.noted(&note);
        inputs.run_scope.notes.push(note);
    }
    inputs.run_scope.is_cut_short |= watchdog::is_stopping();
    Ok(())
}

/// Tells what projects read, from the database or from new baselines.
struct ObservedBaselines<'a> {
    session: &'a RunSession,
    index: &'a FileIndex<'a>,
    database: &'a mut ResultsDatabase,
    observer: &'a mut dyn RunObserver,
    uses_cache: bool,
}

impl ReadsProvider for ObservedBaselines<'_> {
    fn database(&mut self) -> &mut ResultsDatabase {
        self.database
    }

    fn stored_reads(&mut self, configured: &ConfiguredProject, index: &FileIndex) -> Option<ObservedInputs> {
        self.uses_cache.then(|| ProjectCache::stored_reads(self.database, configured, index, self.session.settings))?
    }

    fn reads(
        &mut self,
        projects: &[&ConfiguredProject],
        undone: &[ChangedFile],
    ) -> Result<Vec<Option<ObservedInputs>>> {
        if projects.is_empty() {
            return Ok(Vec::new());
        }
        let index = self.index.without(undone);
        let mut reads = Vec::from_iter(projects.iter().map(|configured| self.stored_reads(configured, &index)));
        let unknown = Vec::from_iter((0..projects.len()).filter(|&project| reads[project].is_none()));
        if unknown.is_empty() || watchdog::is_stopping() {
            return Ok(reads);
        }
        let (session, files) = (self.session, &self.session.snapshot.files);
        let other_tree = (!undone.is_empty()).then(|| files.without(undone)).transpose()?;
        let snapshot = other_tree.as_ref().unwrap_or(files);
        let jobs = Vec::from_iter(unknown.iter().map(|&project| job_without_mutants(projects[project])));
        run_jobs(&WorkerSettings { snapshot, ..session.worker_settings(Engine::Plain) }, &jobs, |events| {
            for (job, event) in events {
                let configured = projects[unknown[job]];
                match event {
                    Event::Preparing => {
                        let (path, runner) = (configured.path().to_owned(), configured.tools.runner_name().to_string());
                        self.observer.observing(&ProjectResult { path, runner, ..ProjectResult::default() });
                    }
                    Event::Observed { inputs: observed, .. } => {
                        let stored =
                            ProjectCache::store_reads(self.database, configured, &index, session.settings, &observed);
                        reads[unknown[job]] = Some(stored);
                    }
                    _ => {}
                }
            }
        })?;
        Ok(reads)
    }
}

fn job_without_mutants(configured: &ConfiguredProject) -> ProjectJob {
    ProjectJob {
        language: None,
        project: configured.project.clone(),
        tools: configured.tools.clone(),
        cache_name: configured.id(),
        mutants: Arc::default(),
        measured_files: Vec::new(),
        earlier_statuses: Vec::new(),
        reliability: Arc::default(),
        ranks: None,
        changed_tests: Default::default(),
        needing_changed_test: Vec::new(),
        history: None,
        unread_files: Default::default(),
        module_files: Vec::new(),
    }
}
