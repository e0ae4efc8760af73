//! `polymut tests`.

use std::time::Instant;

use anyhow::Result;

use super::progress::Progress;
use super::repository::{self, Repository, ScopeArguments};
use super::session::{self, Purpose, SessionArguments};
use super::{Exit, ledger};
use crate::model::{Engine, Status, is_below};
use crate::report::text::counted;
use crate::report::{printable, worth};
use crate::run::{self, Appraisal, ConfiguredProject, Decisions, Detail, Languages, Since};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scope: ScopeArguments,
    /// Only the tests that are new since the merge base with REF, and what each adds to the older ones
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Print one array of JSON objects
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    session: SessionArguments,
}

pub fn perform(arguments: Arguments, languages: Languages) -> Result<Exit> {
    let purpose = Purpose { began: Instant::now(), engine: Engine::Fast, shard: None, named_files: Vec::new() };
    let level = arguments.session.begin(&repository::root()?)?;
    let mut repository = Repository::open(arguments.scope, languages)?;
    let since = arguments.since.as_ref().map(|reference| Since::new(&repository.root, reference)).transpose()?;
    let has_changed = |found: &ConfiguredProject| {
        let is_its_code = |file: &String| found.language.is_code(file) && is_below(file, &found.project.path);
        since.as_ref().is_none_or(|since| since.changed_files().any(is_its_code))
    };
    repository.projects.retain(has_changed);
    let plain: Vec<ConfiguredProject> =
        repository.projects.extract_if(.., |found| found.tools.fast_support().is_err()).collect();
    for found in &plain {
        let (path, reason) =
            (&found.project.path, found.tools.fast_support().err().map(|it| it.to_string()).unwrap_or_default());
        errln!(
            "{}",
            super::error(&format!("{path} is left out: only the fast engine tells tests apart, and {reason}."))
        );
    }

    let ledger = ledger::load(&repository.root)?;
    let (mut options, mut store, _watch) = arguments.session.open(&repository, languages, level, purpose)?;
    options.fills_matrix = true;
    let tree = options.snapshot.tree();
    let collected = repository.collect_from(tree, &|_, _| true, Detail::Mutants)?;
    let decisions = Decisions::find(&ledger, tree, languages, |file| repository.scope.holds_file(file), |_| false);
    let mut progress = Progress::new(options.jobs, None);
    let Appraisal { results, test_values } =
        run::appraise(collected, &options, since.as_ref(), &decisions, &mut store, &mut progress)?;
    progress.finish();
    if let Some(signal) = session::signal() {
        return Ok(Exit::Signal(signal));
    }

    match &arguments.since {
        _ if arguments.json => super::print(serde_json::to_string(&test_values)? + "\n")?,
        Some(reference) if test_values.is_empty() => errln!("No test is new since {}.", printable(reference)),
        None if test_values.is_empty() => {
            errln!("No test was traced. `polymut doctor` shows the projects that were found.")
        }
        Some(_) => super::print(worth::funnel(&test_values))?,
        None => super::print(worth::render(&test_values))?,
    }
    let incomplete =
        results.projects.iter().flat_map(|it| it.matrix.rows.values()).filter(|row| row.is_incomplete).count();
    if incomplete > 0 {
        errln!("Of {}, only the first killer is known, which counts as no sole kill.", counted(incomplete, "mutant"));
    }
    let is_untraced = |project: &crate::model::ProjectResult| {
        project.obstacle.is_some()
            || project.matrix.tests.is_empty() && !project.is_untested && project.counts().score().is_some()
    };
    let has_failure = test_values.iter().any(|worth| worth.funnel.as_ref().is_some_and(|funnel| !funnel.passes));
    Ok(
        if !plain.is_empty()
            || has_failure
            || results.projects.iter().any(is_untraced)
            || test_values.is_empty() && since.is_none()
        {
            Exit::CannotJudge
        } else if results.counts().of(Status::RuntimeError) > 0 {
            Exit::Incomplete
        } else {
            Exit::Complete
        },
    )
}
