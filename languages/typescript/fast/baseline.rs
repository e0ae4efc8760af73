//! Traces each test file with no mutant, twice, since the second run shows what a worker's reset misses.

use std::collections::{BTreeSet, HashSet};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::protocol::{FileTrace, Report, Request, Spoiled, TestFile};
use super::session::Session;
use crate::adapter::WorkerEnv;
use crate::model::{Mutant, ProjectError, is_below, upwards};
use crate::system::{ChannelError, Limits};

/// After a failure, how often a file is run in a new worker and then again in that one.
const DOUBTFUL_ROUNDS: usize = 2;
const BUILT_FOLDERS: &[&str] = &["dist", "build", "lib", "out"];
/// Stands for a failure that is no test's.
const THE_FILE: &str = "";

#[derive(Default)]
pub(super) struct Baseline {
    pub files: Vec<TracedFile>,
    /// The project's files that tests have loaded.
    loaded: BTreeSet<String>,
}

pub(super) struct TracedFile {
    pub file: TestFile,
    pub runs: Vec<Run>,
    /// The ids of its flaky tests.
    pub flaky: BTreeSet<String>,
    /// It passes only once in a worker.
    pub needs_new_worker: bool,
}

pub(super) struct Run {
    pub trace: Option<FileTrace>,
    pub elapsed: Duration,
    /// The file had just been run.
    pub is_repeat: bool,
    failures: BTreeSet<String>,
    message: String,
    spoiled: Spoiled,
}

impl Baseline {
    /// Gives the error if the file keeps failing.
    pub fn trace(&mut self, env: &mut WorkerEnv, session: &mut Session, file: &TestFile) -> Result<Option<String>> {
        let mut runs = vec![run(env, session, file, Turn::First)?];
        let reaches_nothing = runs[0].trace.as_ref().is_some_and(|trace| trace.sites.is_empty());
        if !(reaches_nothing && runs[0].failures.is_empty()) {
            runs.push(run(env, session, file, Turn::Repeat)?);
        }
        if runs.iter().any(|run| !run.failures.is_empty()) {
            for turn in [Turn::InNewWorker, Turn::Repeat].repeat(DOUBTFUL_ROUNDS) {
                runs.push(run(env, session, file, turn)?);
            }
        }

        // The first two runs may have failed on what other files left behind.
        let clean = runs.get(2..).unwrap_or_default();
        let (in_repeats, in_new) = (failures(clean, true), failures(clean, false));
        if in_new.always.iter().any(|id| runs.iter().all(|run| run.failures.contains(id))) {
            return Ok(Some(clean[0].message.clone()));
        }
        let unsteady = in_new.ever.iter().chain(in_repeats.ever.difference(&in_repeats.always));
        let flaky: BTreeSet<String> = unsteady.filter(|id| *id != THE_FILE).cloned().collect();
        let needs_new_worker = !in_repeats.always.is_subset(&flaky);
        if needs_new_worker && runs.last().is_some_and(|last| last.spoiled == Spoiled::Nothing) {
            session.retire_worker();
        }
        let loaded = runs.iter().filter_map(|run| run.trace.as_ref()).flat_map(|trace| &trace.loaded);
        self.loaded.extend(loaded.filter_map(|path| env.relative(path)));
        self.files.push(TracedFile { file: file.clone(), runs, flaky, needs_new_worker });
        Ok(None)
    }

    /// The probes of line coverage that were passed.
    pub fn steps_run(&self) -> impl Iterator<Item = usize> {
        let traces = self.files.iter().flat_map(|file| &file.runs).filter_map(|run| run.trace.as_ref());
        traces.flat_map(|trace| &trace.steps).copied()
    }

    /// Under tests that load only a package's built copy, all its mutants would look unreached.
    pub fn refuse_built_copies(&self, env: &WorkerEnv, mutants: &[Mutant]) -> Result<(), ProjectError> {
        let sources: HashSet<&String> = env.project.sources.iter().collect();
        for built in self.loaded.iter().filter(|file| !sources.contains(file)) {
            let mut folders = upwards(built).skip(1);
            let Some(package) = folders.find(|folder| env.path(folder).join("package.json").is_file()) else {
                continue;
            };
            let is_built = BUILT_FOLDERS.iter().any(|folder| is_below(built, &crate::model::join(package, folder)));
            if is_built
                && mutants.iter().any(|mutant| is_below(&mutant.source.path, package))
                && !self.loaded.iter().any(|file| is_below(file, package) && sources.contains(file))
            {
                let path = toml::Value::from(env.project.path.as_str());
                return Err(ProjectError::new(
                    format!(
                        "Its tests load the built file {built} and none of that package's sources, so no mutant would run."
                    ),
                    format!(
                        "Point the tests at the sources, or give the command that builds them in polymut.toml:\n  \
                        [[project]]\n  path = {path}\n  build = \"npm run build\""
                    ),
                ));
            }
        }
        Ok(())
    }
}

struct Failures {
    always: BTreeSet<String>,
    ever: BTreeSet<String>,
}

fn failures(runs: &[Run], of_repeats: bool) -> Failures {
    let runs = || runs.iter().filter(|run| run.is_repeat == of_repeats);
    let ever: BTreeSet<String> = runs().flat_map(|run| run.failures.iter().cloned()).collect();
    Failures { always: ever.iter().filter(|id| runs().all(|run| run.failures.contains(*id))).cloned().collect(), ever }
}

pub(super) fn passes(env: &mut WorkerEnv, session: &mut Session, file: &TestFile) -> Result<bool> {
    Ok(run(env, session, file, Turn::InNewWorker)?.failures.is_empty())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    First,
    InNewWorker,
    Repeat,
}

fn run(env: &mut WorkerEnv, session: &mut Session, file: &TestFile, turn: Turn) -> Result<Run> {
    session.seat(env, file, turn == Turn::InNewWorker)?;
    let began = Instant::now();
    let report = match session.run(env, file, Request { trace: true, ..Request::default() }, Limits::SETUP.time) {
        Err(ChannelError::Closed) => Report {
            is_broken: true,
            message: "its worker died".to_owned(),
            spoiled: Spoiled::Driver,
            ..Report::default()
        },
        report => report?,
    };
    let of_the_file = (report.is_broken || report.has_unhandled).then(|| THE_FILE.to_owned());
    Ok(Run {
        trace: report.trace,
        elapsed: began.elapsed(),
        is_repeat: turn == Turn::Repeat,
        failures: report.failed.into_iter().chain(of_the_file).collect(),
        message: report.message,
        spoiled: report.spoiled,
    })
}
