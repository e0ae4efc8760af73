//! The steps of `polymut tests`: find every killer of each mutant, and credit each test with its kills.

use anyhow::Result;

use super::observer::{RunObserver, RunPass};
use super::options::SessionOptions;
use super::session::{self, RunSession};
use super::state::MutationRun;
use super::trials::run_trials;
use super::verdicts::reuse_or_run;
use crate::cache::FileIndex;
use crate::changes::ChangeSet;
use crate::discovery::{ConfiguredProject, FileDetail, Repository, ScopeOptions};
use crate::model::{NewTestCheck, Project, ProjectResult, Results, TestValue, is_inside};
use crate::results::test_values_of;
use crate::results::triage::{TriageDecisions, TriageFile};
use crate::select::MutantPosition;

/// What `polymut tests` has found.
pub struct TestValueReport {
    pub results: Results,
    /// One for each test, or under `--since` for each new test.
    pub tests: Vec<TestValue>,
    /// Whether a project was left out or could not be traced, a new test fails, or no test was found at all.
    pub is_unusable: bool,
}

impl TestValueReport {
    /// Returns the number of mutants for which only the first killer is known.
    pub fn incomplete_mutants(&self) -> usize {
        self.results.projects.iter().flat_map(|it| it.matrix.rows.values()).filter(|row| row.is_incomplete).count()
    }
}

/// Measures what each test in scope reaches and kills. With a git reference in `since`, only the new tests count.
pub fn measure_test_value(
    options: &SessionOptions,
    scope: ScopeOptions,
    since: Option<&str>,
    observer: &mut dyn RunObserver,
) -> Result<TestValueReport> {
    let level = session::begin(options)?;
    let mut repository = Repository::open(scope, options.languages, options.warn)?;
    let changes = since.map(|reference| ChangeSet::new(&repository.root, reference)).transpose()?;
    let has_left_out = keep_traceable_projects(&mut repository, changes.as_ref(), observer);
    let triage = TriageFile::load(&repository.root)?;

    let (mut session, mut database) = RunSession::open(options, &repository, level)?;
    session.finds_all_killers = true;
    let tree = session.snapshot.tree();
    let mutants = repository.mutants_in(tree, &|_, _| true, FileDetail::MutantsOnly)?;
    let decisions =
        TriageDecisions::find(&triage, tree, options.languages, |it| repository.scope.contains_file(it), |_| false);

    let index = FileIndex::new(&session.snapshot);
    let mut run = MutationRun::new(mutants, &index, &session, &mut database, observer);
    decisions.label(&mut run.results);
    let mut tests = judge(&mut run, changes.as_ref())?;
    for (project, result) in run.projects.iter().zip(&mut run.results.projects) {
        tests.extend(test_values_of(&project.configured, result, tree, changes.as_ref())?);
    }
    let results = run.into_results();
    observer.finished();

    let has_failure = tests.iter().any(|test| test.check.as_ref().is_some_and(|check| !check.passes));
    let is_unusable =
        has_left_out || has_failure || results.projects.iter().any(is_untraced) || tests.is_empty() && since.is_none();
    Ok(TestValueReport { results, tests, is_unusable })
}

/// Keeps the projects that the change touches and that the fast engine can run. Returns whether any was left out for
/// lack of the fast engine.
fn keep_traceable_projects(
    repository: &mut Repository,
    changes: Option<&ChangeSet>,
    observer: &mut dyn RunObserver,
) -> bool {
    let has_changed = |configured: &ConfiguredProject| {
        let is_its_code = |file: &String| configured.language.is_code(file) && is_inside(file, configured.path());
        changes.is_none_or(|changes| changes.changed_files().any(is_its_code))
    };
    repository.projects.retain(has_changed);
    let count = repository.projects.len();
    repository.projects.retain(|configured| {
        let Err(reason) = configured.tools.fast_support() else { return true };
        observer.left_out(configured.path(), &format!("only the fast engine tells tests apart, and {reason}"));
        false
    });
    repository.projects.len() < count
}

/// Judges the mutants that triage has not excluded, or under `--since` those that a changed test file reaches.
/// Returns the new tests that fail with no mutant.
fn judge(run: &mut MutationRun, changes: Option<&ChangeSet>) -> Result<Vec<TestValue>> {
    let mut selected = run.unskipped();
    selected.retain(|at| !run.results.projects[at.project].mutants[at.mutant].is_triaged_out());
    let Some(changes) = changes else { return reuse_or_run(run, &selected, RunPass::Main, false).map(|()| Vec::new()) };
    for project in &mut run.projects {
        project.changed_tests = changes.changed_files().cloned().collect();
        project.needing_changed_test = (0..project.mutants.len()).collect();
    }
    reuse_or_run(run, &selected, RunPass::Main, false)?;

    let mut failing = Vec::new();
    for index in 0..run.projects.len() {
        let Some(names) = leave_out_failing_tests(run, index) else { continue };
        failing.extend(names.iter().map(|name| TestValue {
            name: run.session.secrets.mask(name).into(),
            check: Some(NewTestCheck::default()),
            ..TestValue::default()
        }));
        run.projects[index].needing_changed_test = (0..run.projects[index].mutants.len()).collect();
        let own: Vec<MutantPosition> = selected.iter().copied().filter(|at| at.project == index).collect();
        run_trials(run, &own, RunPass::Main)?;
    }
    Ok(failing)
}

/// Unblocks a project whose baseline failed by leaving out its failing tests, so that the other new tests can still be
/// measured. Returns the names of those tests.
fn leave_out_failing_tests(run: &mut MutationRun, index: usize) -> Option<Vec<String>> {
    let (configured, result) = (&mut run.projects[index].configured, &mut run.results.projects[index]);
    let failing = result.error.as_ref().map(|it| it.failing_tests.clone()).filter(|tests| !tests.is_empty())?;
    let mut settings = configured.project.settings.clone();
    settings.args = settings.args_with(configured.tools.suites.first()?.args_to_leave_out(&failing)?);
    *configured = configured.changed_to(Project { settings, ..(*configured.project).clone() });
    // The verdicts of a smaller suite must not be stored as the project's.
    run.database.close();
    result.error = None;
    Some(failing)
}

fn is_untraced(project: &ProjectResult) -> bool {
    project.error.is_some()
        || project.matrix.tests.is_empty() && !project.is_untested && project.counts().score().is_some()
}
