//! A worker's main loop: take a task, do it, and update the queue.

use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use tracing::debug;

use super::queue::WorkerTask;
use super::worker::Worker;
use crate::debug::catch_panic;
use crate::model::{Engine, Event, ProjectError, shorten_error};

const ADVICE_AFTER_A_BUG: &str = "This is a bug in polymut, not in the project.";
const GENERAL_ADVICE: &str = "`polymut doctor` checks its tools, and `polymut clean` removes its cached builds.";

impl Worker<'_> {
    /// Does tasks until none is left or the run is stopped.
    pub fn run(mut self) {
        while let Some(task) = self.pool.queue.next_task(self.number) {
            let began = Instant::now();
            // A bug in polymut must cost only one project, and must not leave the other workers waiting.
            if let Err(error) = catch_panic(|| self.perform(task)) {
                self.block_project(error);
            }
            self.complete(task, began.elapsed());
        }
    }

    fn perform(&mut self, task: WorkerTask) -> Result<()> {
        self.switch_to(task.project());
        match task {
            WorkerTask::Prepare { .. } => self.prepare(),
            WorkerTask::Judge { engine: Engine::Fast, mutant, .. } => self.judge_fast(mutant),
            WorkerTask::Judge { engine: Engine::Plain, mutant, .. } => self.judge_plain(mutant),
        }
    }

    fn block_project(&self, error: Error) {
        debug!(project = self.job().project.path, error = format!("{error:#}"), "the project cannot be judged");
        let advice = if self.pool.note_if_internal(&error) { ADVICE_AFTER_A_BUG } else { GENERAL_ADVICE };
        self.send(Event::ProjectFailed(
            error.downcast().unwrap_or_else(|it| ProjectError::new(shorten_error(&format!("{it:#}")), advice)),
        ));
        self.pool.queue.lock().block(self.project);
    }

    /// Queues the mutants whose kills have become void, and finishes the project if that was its last task.
    fn complete(&self, task: WorkerTask, took: Duration) {
        let (job, state) = (self.job(), self.state());
        let mut queue = self.pool.queue.lock();
        let void = state.withdrawals.lock().unwrap().take_due(job.reliability.take_void_kills());
        for mutant in void {
            debug!(mutant = job.mutants[mutant].id, "the kill is void, so the mutant is judged again");
            self.send(Event::VerdictWithdrawn { mutant });
            queue.add(self.number, self.project, state.engine_for(mutant), [mutant]);
        }
        let is_finished = queue.complete(task, took);
        if is_finished {
            let flaky_tests = job.reliability.flaky_tests().into_iter().collect();
            let (clashed, checks) = (job.reliability.is_serial(), job.reliability.time_in_checks());
            self.send(Event::Finished { flaky_tests, clashed, checks });
        }
        drop(queue);
        self.pool.queue.wake_workers();
        if is_finished {
            state.first_build.lock().unwrap().take();
        }
    }
}
