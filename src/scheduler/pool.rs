//! Starts the worker threads, and passes their events to the caller.

use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use anyhow::Result;

use super::job::{JobState, ProjectJob};
use super::queue::WorkQueue;
use super::settings::WorkerSettings;
use super::shared_queue::SharedQueue;
use super::worker::{PoolState, Worker};
use crate::debug::catch_panic;
use crate::model::Event;

/// Languages walk syntax trees by recursion.
const STACK_BYTES: usize = 64 << 20;
/// Waking for each verdict and storing it alone would cost a good part of a quick trial.
const PAUSE_BETWEEN_BATCHES: Duration = Duration::from_millis(20);

/// Judges every mutant of every job. `on_events` is called on this thread with batches of events, each with the index
/// of its job.
///
/// An error in a task blocks only that task's project. If it was a [`crate::debug::InternalError`], such as a panic,
/// it is also returned once the other projects are done.
pub fn run_jobs(
    settings: &WorkerSettings,
    jobs: &[ProjectJob],
    mut on_events: impl FnMut(Vec<(usize, Event)>),
) -> Result<()> {
    let queue =
        SharedQueue::new(WorkQueue::new(jobs.iter().map(|job| (job.project.settings.serial, job.ranks.clone()))));
    let states = jobs.iter().map(JobState::new).collect();
    let pool = &PoolState { settings, jobs, states, queue, internal_error: OnceLock::new() };
    let (sender, events) = mpsc::channel();
    std::thread::scope(|scope| {
        for number in 1..=settings.workers {
            let sender = sender.clone();
            let thread = std::thread::Builder::new().name(format!("worker {number}")).stack_size(STACK_BYTES);
            thread.spawn_scoped(scope, move || close_on_panic(pool, || Worker::new(number, pool, sender).run()))?;
        }
        drop(sender);
        close_on_panic(pool, || {
            while let Ok(first) = events.recv() {
                on_events(std::iter::once(first).chain(events.try_iter()).collect());
                std::thread::sleep(PAUSE_BETWEEN_BATCHES);
            }
        });
        anyhow::Ok(())
    })?;
    pool.internal_error.get().map_or(Ok(()), |error| Err(error.clone().into()))
}

/// After a panic outside any task, the workers could wait for ever, or work for nobody.
fn close_on_panic(pool: &PoolState, work: impl FnOnce()) {
    let outcome = catch_panic(|| {
        work();
        Ok(())
    });
    if let Err(error) = outcome {
        pool.note_if_internal(&error);
        pool.queue.close();
    }
}
