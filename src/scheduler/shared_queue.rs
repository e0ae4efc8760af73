//! The work queue behind a lock, on which idle workers wait.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::queue::{NextTask, WorkQueue, WorkerTask};
use crate::system::watchdog;

/// The [`WorkQueue`] as the threads share it.
pub(super) struct SharedQueue {
    queue: Mutex<WorkQueue>,
    changed: Condvar,
}

impl SharedQueue {
    /// Puts a queue behind a lock.
    pub fn new(queue: WorkQueue) -> Self {
        Self { queue: Mutex::new(queue), changed: Condvar::new() }
    }

    /// Locks the queue, even after a panic, so that the other workers can still leave.
    pub fn lock(&self) -> MutexGuard<'_, WorkQueue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes the idle workers look for a task again.
    pub fn wake_workers(&self) {
        self.changed.notify_all();
    }

    /// Waits until there is a task for this worker. Returns `None` once all work is done or the run is stopping.
    pub fn next_task(&self, worker: usize) -> Option<WorkerTask> {
        let mut queue = self.lock();
        while !watchdog::is_stopping() {
            match queue.next(worker) {
                NextTask::Take(task) => return Some(task),
                NextTask::Wait => queue = self.changed.wait(queue).unwrap_or_else(PoisonError::into_inner),
                NextTask::Leave => break,
            }
        }
        None
    }

    /// Makes every worker leave after its present task.
    pub fn close(&self) {
        self.lock().close();
        self.wake_workers();
    }
}
