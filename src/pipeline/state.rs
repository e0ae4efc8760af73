//! The state that the steps of a run share: its projects, and their results so far.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::observer::RunObserver;
use super::session::RunSession;
use crate::cache::{FileIndex, ProjectCache, ResultsDatabase};
use crate::discovery::{ConfiguredProject, MutantSet};
use crate::engine::Reliability;
use crate::model::{Engine, FileResult, Mutant, MutantResult, ProjectResult, Results, Status, Verdict, by_file};
use crate::reuse::ReuseHistory;
use crate::select::MutantPosition;

/// One set of mutants on its way to results.
pub(super) struct MutationRun<'a> {
    pub session: &'a RunSession,
    pub index: &'a FileIndex<'a>,
    pub database: &'a mut ResultsDatabase,
    pub observer: &'a mut dyn RunObserver,
    /// In the same order as the projects of `results`, and likewise their mutants.
    pub projects: Vec<ProjectState>,
    pub results: Results,
    /// The files whose line coverage is measured.
    pub measured_files: HashSet<String>,
}

/// What a run knows about one project besides its results.
pub(super) struct ProjectState {
    pub configured: ConfiguredProject,
    pub mutants: Vec<Mutant>,
    pub cache: ProjectCache,
    pub reliability: Arc<Reliability>,
    /// Under a budget, each mutant's place in the order of judging, from 0 to 1.
    pub ranks: Option<Vec<f64>>,
    /// The test files that a change has touched.
    pub changed_tests: BTreeSet<String>,
    /// The mutants that stay in scope only if the baseline shows that a changed test reaches them.
    pub needing_changed_test: HashSet<usize>,
    /// The mutants that have left the scope, because no changed test reaches them.
    pub dropped: HashSet<usize>,
    /// The project's code and earlier verdicts, for the next pass of trials.
    pub history: Option<Arc<ReuseHistory>>,
    /// Whether the run uses the cache, and that holds an earlier run of the project.
    pub has_earlier_run: bool,
}

impl ProjectState {
    /// Returns, as a reason, an input that has changed since the project's last run.
    pub fn input_change(&self) -> Option<String> {
        self.cache.changed_input.as_ref().map(|input| format!("{input} has changed"))
    }

    /// Returns why the mutant with this id has no verdict from the cache, as far as that is known without a baseline.
    pub fn rerun_reason(&self, id: &str) -> Option<String> {
        let Some(history) = &self.history else { return self.input_change().filter(|_| self.has_earlier_run) };
        match history.verdicts.get(id) {
            Some(last) => last.run.clone().err().or_else(|| self.input_change()),
            None => self.has_earlier_run.then(|| "it is new, or had no verdict".to_owned()),
        }
    }
}

impl<'a> MutationRun<'a> {
    /// Gives every mutant a pending result, and every project its cache key.
    pub fn new(
        MutantSet { projects, mut files, notes, .. }: MutantSet,
        index: &'a FileIndex<'a>,
        session: &'a RunSession,
        database: &'a mut ResultsDatabase,
        observer: &'a mut dyn RunObserver,
    ) -> Self {
        let measured_files = files.keys().cloned().collect();
        let mut results = Results { file_notes: notes, ..Results::default() };
        let start = |(configured, mutants): (ConfiguredProject, Vec<Mutant>)| {
            tracing::debug!(project = configured.path(), mutants = mutants.len(), "generated the mutants");
            results.projects.push(pending_result(&configured, &mutants, &mut files, session.settings.engine));
            let has_work = mutants.iter().any(|mutant| mutant.skip.is_none());
            let cache = has_work.then(|| ProjectCache::open(database, &configured, index, session.settings));
            let (cache, (reliability, changed_tests, needing_changed_test, dropped)) =
                (cache.unwrap_or_default(), Default::default());
            ProjectState {
                configured,
                mutants,
                cache,
                reliability,
                ranks: None,
                changed_tests,
                needing_changed_test,
                dropped,
                history: None,
                has_earlier_run: false,
            }
        };
        let projects = projects.into_iter().map(start).collect();
        results.start_up_seconds = session.started.elapsed().as_secs_f64();
        Self { session, index, database, observer, projects, results, measured_files }
    }

    /// Returns the mutants that are neither arid nor skipped by the user.
    pub fn unskipped(&self) -> Vec<MutantPosition> {
        let projects = self.projects.iter().enumerate();
        let positions = projects.flat_map(|(index, ProjectState { mutants, .. })| {
            MutantPosition::in_project(index, (0..mutants.len()).filter(|&mutant| mutants[mutant].skip.is_none()))
        });
        positions.collect()
    }

    /// Takes a mutant's verdict back.
    pub fn set_pending(&mut self, MutantPosition { project, mutant }: MutantPosition) {
        self.results.projects[project].mutants[mutant].verdict =
            Verdict::new(Status::Pending, self.session.settings.engine);
    }

    /// Returns the results, without the mutants that have left the scope.
    pub fn into_results(mut self) -> Results {
        for (project, result) in self.projects.iter().zip(&mut self.results.projects) {
            let mut indexes = 0..;
            result.mutants.retain(|_| indexes.next().is_some_and(|index| !project.dropped.contains(&index)));
        }
        self.results
    }
}

/// Makes a project's result before any trial, and moves its files there from `measured`.
fn pending_result(
    configured: &ConfiguredProject,
    mutants: &[Mutant],
    measured: &mut HashMap<String, FileResult>,
    engine: Engine,
) -> ProjectResult {
    let verdict = |mutant: &Mutant| match &mutant.skip {
        Some(skip) => Verdict::new(Status::Ignored, engine).because(skip.to_string()),
        None => Verdict::new(Status::Pending, engine),
    };
    let project = &configured.project;
    let mutated = by_file(mutants).into_iter().map(|(source, _)| FileResult::from_source(source));
    let files = mutated.chain(project.sources.iter().filter_map(|path| measured.remove(path)));
    ProjectResult {
        path: project.path.clone(),
        language: project.language.to_string(),
        runner: configured.tools.runner_name().to_string(),
        files: files.map(|file| (file.source.path.clone(), file)).collect::<BTreeMap<_, _>>().into_values().collect(),
        mutants: mutants.iter().map(|mutant| MutantResult::new(mutant, verdict(mutant))).collect(),
        min_score: project.settings.min_score,
        ..ProjectResult::default()
    }
}
