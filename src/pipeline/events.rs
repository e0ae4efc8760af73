//! Applies the workers' events to the results and the database, and passes them on to the observer.

use std::time::Instant;

use super::observer::RunObserver;
use super::state::MutationRun;
use crate::model::{Event, ProjectResult, Status};
use crate::results::coverage;
use crate::select::MutantPosition;

const CLASH_WARNING: &str = "its tests clash when two workers run them, so they ran one at a time. \
    Give each worker its own port or file through POLYMUT_WORKER, or set `serial = true` for the project.";
const UNTESTED_WARNING: &str = "it has no tests, so no mutant is reached. \
    If its runner has overlooked some, name them in the project's `args` in polymut.toml, or give it a `command`.";

/// How far one of the scheduler's jobs has come, and where its mutants are in the results.
pub(super) struct JobProgress {
    pub project: usize,
    /// For each mutant of the job, its index in the project.
    pub mutants: Vec<usize>,
    /// How many of them have no verdict yet.
    pub remaining: usize,
    started: Option<Instant>,
}

impl JobProgress {
    /// Describes a job for these mutants that no worker has started.
    pub fn new(project: usize, mutants: Vec<usize>) -> Self {
        Self { project, remaining: mutants.len(), mutants, started: None }
    }

    /// Returns the position in the results of the mutant that an event names.
    pub fn position(&self, mutant: usize) -> MutantPosition {
        MutantPosition { project: self.project, mutant: self.mutants[mutant] }
    }

    /// Returns the seconds since the job started, or 0 if they have been counted already.
    pub fn stop_clock(&mut self) -> f64 {
        self.started.take().map_or(0.0, |started| started.elapsed().as_secs_f64())
    }
}

/// Applies one event of this job.
pub(super) fn apply_event(run: &mut MutationRun, job: &mut JobProgress, event: Event) {
    let (project, result) = (&mut run.projects[job.project], &mut run.results.projects[job.project]);
    let (key, database, observer) = (project.cache.key, &mut *run.database, &mut *run.observer);
    match event {
        Event::Preparing => {
            job.started = Some(Instant::now());
            observer.preparing(result);
        }
        Event::Observed { inputs, is_partial } => {
            project.cache.add_observed(database, &project.configured, run.index, &inputs, is_partial)
        }
        Event::Opened(files) => project.cache.add_opened(database, &files),
        Event::Recorded(record) => database.record_baseline(key, &record),
        Event::Traced(file_reach) => database.record_trace(key, &file_reach),
        Event::Covered(mut lines) => {
            lines.retain(|path, _| run.measured_files.contains(path));
            database.record_coverage(key, &lines);
            coverage::set_lines(result, lines);
        }
        Event::TestsListed(matrix) => result.matrix = matrix,
        Event::NoTests => {
            result.is_untested = true;
            warn_once(observer, result, UNTESTED_WARNING.to_owned());
        }
        Event::OutOfScope { mutant } => {
            job.remaining -= 1;
            project.dropped.insert(job.mutants[mutant]);
            observer.dropped(1);
        }
        Event::Ready { tests, slowest_tests, work } => {
            if tests.is_some() {
                result.timings.slowest_tests = slowest_tests;
            }
            observer.ready(result, tests, job.remaining, work);
        }
        Event::KillsRecorded { mutant, kills } => {
            result.matrix.rows.insert(result.mutants[job.mutants[mutant]].id.clone(), kills);
        }
        Event::Judged { mutant, verdict } => {
            job.remaining = job.remaining.saturating_sub(1);
            let judged = &mut result.mutants[job.mutants[mutant]];
            judged.verdict = verdict;
            if !judged.verdict.reused && judged.verdict.rerun_reason.is_none() {
                judged.verdict.rerun_reason = project.rerun_reason(&judged.id);
            }
            // The verdicts of a project with no tests are not stored, so that the next run warns about it too.
            if judged.verdict.status != Status::RuntimeError && !result.is_untested {
                database.record(key, judged);
            }
            observer.judged(judged);
        }
        Event::VerdictWithdrawn { mutant } => {
            job.remaining += 1;
            database.forget(key, &result.mutants[job.mutants[mutant]].id);
            observer.voided();
            run.set_pending(job.position(mutant));
        }
        Event::Warned(warning) => warn_once(observer, result, warning),
        Event::LeastTime(time) => result.timings.floor += time.as_secs_f64(),
        Event::TimeSpent(phase, time) => *result.timings.phases.entry(phase).or_default() += time.as_secs_f64(),
        Event::ProjectFailed(error) if result.error.is_none() => {
            result.error = Some(error);
            observer.dropped(std::mem::take(&mut job.remaining));
            observer.blocked(result);
        }
        Event::ProjectFailed(_) => {}
        Event::Finished { flaky_tests, clashed, checks } => {
            result.timings.checks = checks.as_secs_f64();
            result.seconds += job.stop_clock();
            for test in &flaky_tests {
                warn_once(observer, result, format!("{test} is flaky, so it kills nothing"));
            }
            result.flaky_tests = flaky_tests;
            if clashed {
                warn_once(observer, result, CLASH_WARNING.to_owned());
            }
        }
    }
}

/// Adds a warning to a project and shows it, unless the project has it already.
pub(super) fn warn_once(observer: &mut dyn RunObserver, result: &mut ProjectResult, warning: String) {
    if !result.warnings.contains(&warning) {
        observer.warned(result, &warning);
        result.warnings.push(warning);
    }
}
