//! The work that is left, and which worker takes what next. It does no I/O and reads no clock.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use crate::model::Engine;

/// The least that a joining worker is assumed to spend on its own sandbox and runners.
const RUNNER_COST: Duration = Duration::from_millis(500);
/// Under a budget, a worker stays with its project until that is ahead of another by this much rank, or by a quarter.
const LEAST_LEAD: f64 = 0.03;
/// Under a budget, all workers take from the one batch with this key. No worker has this number.
const SHARED_BATCH: usize = 0;

/// One unit of work. `project` is an index into the jobs, and `mutant` one into that job's mutants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum WorkerTask {
    Prepare { project: usize },
    Judge { project: usize, engine: Engine, mutant: usize },
}

/// The queue's answer to an idle worker.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum NextTask {
    Take(WorkerTask),
    Wait,
    Leave,
}

impl WorkerTask {
    /// Returns the index of the task's project.
    pub fn project(self) -> usize {
        let (Self::Prepare { project } | Self::Judge { project, .. }) = self;
        project
    }
}

/// The tasks that are left in all projects.
pub(super) struct WorkQueue {
    projects: Vec<ProjectWork>,
    is_closed: bool,
}

struct ProjectWork {
    is_serial: bool,
    /// Under a budget, each mutant's place in the order of judging, from 0 to 1.
    ranks: Option<Vec<f64>>,
    is_started: bool,
    is_blocked: bool,
    /// The number of workers that are in the middle of one of its tasks.
    busy: usize,
    fast: EngineQueue,
    plain: EngineQueue,
}

/// One project's mutants for one engine.
#[derive(Default)]
struct EngineQueue {
    /// The mutants by worker. Each worker takes consecutive ones, since neighbours share files and killers.
    batches: BTreeMap<usize, VecDeque<usize>>,
    /// The workers that have set up for this engine.
    workers: BTreeSet<usize>,
    /// What setting up costs, once that is known.
    set_up_cost: Option<Duration>,
    estimated_trial: Duration,
    spent: Duration,
    trials: u32,
}

impl EngineQueue {
    fn len(&self) -> usize {
        self.batches.values().map(VecDeque::len).sum()
    }

    /// Returns whether enough work is left for another worker to recover the cost of setting up.
    fn is_worth_joining(&self) -> bool {
        let trial = (self.spent + self.estimated_trial) / (self.trials + 1);
        let share = trial.mul_f64(self.len() as f64 / self.workers.len().max(1) as f64);
        self.workers.is_empty() || self.set_up_cost.is_some_and(|cost| share > 2 * cost)
    }

    /// Takes the worker's next mutant. A worker that has none steals the far half of the longest batch.
    fn take(&mut self, worker: usize) -> Option<usize> {
        if self.batches.get(&worker).is_none_or(VecDeque::is_empty) {
            let (owner, longest) = self.batches.iter_mut().max_by_key(|(_, batch)| batch.len())?;
            let kept = if self.workers.contains(owner) { longest.len() / 2 } else { 0 };
            let taken = longest.split_off(kept);
            self.batches.insert(worker, taken);
        }
        let mutant = self.batches.get_mut(&worker)?.pop_front()?;
        self.workers.insert(worker);
        Some(mutant)
    }
}

impl ProjectWork {
    fn queue(&mut self, engine: Engine) -> &mut EngineQueue {
        match engine {
            Engine::Fast => &mut self.fast,
            Engine::Plain => &mut self.plain,
        }
    }

    fn is_finished(&self) -> bool {
        self.is_started && self.busy == 0 && (self.is_blocked || self.fast.len() + self.plain.len() == 0)
    }

    fn admits(&self, worker: usize) -> bool {
        let mut workers = self.fast.workers.iter().chain(&self.plain.workers);
        !self.is_blocked && (!self.is_serial || workers.all(|member| *member == worker))
    }
}

impl WorkQueue {
    /// Makes a queue from whether each project is serial, and from its ranks.
    pub fn new(projects: impl IntoIterator<Item = (bool, Option<Vec<f64>>)>) -> Self {
        let work = |(is_serial, ranks)| ProjectWork {
            is_serial,
            ranks,
            is_started: false,
            is_blocked: false,
            busy: 0,
            fast: EngineQueue::default(),
            plain: EngineQueue::default(),
        };
        Self { projects: projects.into_iter().map(work).collect(), is_closed: false }
    }

    /// Chooses a worker's next task. It stays with what it is set up for, then prepares a new project, and only then
    /// helps another worker.
    pub fn next(&mut self, worker: usize) -> NextTask {
        if self.is_closed {
            return NextTask::Leave;
        }
        let task = if self.projects.iter().any(|work| work.ranks.is_some()) {
            self.preparation().or_else(|| self.trial_by_rank(worker))
        } else {
            self.trial(worker, |queue| queue.workers.contains(&worker))
                .or_else(|| self.preparation())
                .or_else(|| self.trial(worker, EngineQueue::is_worth_joining))
        };
        let Some(task) = task else {
            return if self.projects.iter().all(ProjectWork::is_finished) { NextTask::Leave } else { NextTask::Wait };
        };
        let project = task.project();
        self.projects[project].busy += 1;
        for (_, other) in self.projects.iter_mut().enumerate().filter(|(index, _)| *index != project) {
            other.fast.workers.remove(&worker);
            other.plain.workers.remove(&worker);
        }
        NextTask::Take(task)
    }

    fn preparation(&mut self) -> Option<WorkerTask> {
        let project = self.projects.iter().position(|work| !work.is_started)?;
        self.projects[project].is_started = true;
        Some(WorkerTask::Prepare { project })
    }

    /// Keeps all projects about equally far, so that what is judged at any time is a fair sample.
    fn trial_by_rank(&mut self, worker: usize) -> Option<WorkerTask> {
        let mut heads = Vec::new();
        for (project, work) in self.projects.iter().enumerate().filter(|(_, work)| work.admits(worker)) {
            let is_here = work.fast.workers.contains(&worker) || work.plain.workers.contains(&worker);
            for (engine, queue) in [(Engine::Plain, &work.plain), (Engine::Fast, &work.fast)] {
                let head = queue.batches.get(&SHARED_BATCH).and_then(VecDeque::front);
                let head = head.filter(|_| queue.workers.contains(&worker) || queue.is_worth_joining());
                heads.extend(
                    head.zip(work.ranks.as_ref()).map(|(&head, ranks)| (ranks[head], is_here, project, engine)),
                );
            }
        }
        heads.sort_by(|one, other| one.0.total_cmp(&other.0));
        let first = heads.first()?;
        let limit = first.0 + LEAST_LEAD.max(first.0 / 4.0);
        let &(_, _, project, engine) =
            heads.iter().find(|(rank, is_here, ..)| *is_here && *rank <= limit).unwrap_or(first);
        let queue = self.projects[project].queue(engine);
        queue.workers.insert(worker);
        Some(WorkerTask::Judge { project, engine, mutant: queue.batches.get_mut(&SHARED_BATCH)?.pop_front()? })
    }

    /// Takes a trial from a queue that `is_open` accepts. Plain trials come first, since they are the slowest.
    fn trial(&mut self, worker: usize, is_open: impl Fn(&EngineQueue) -> bool) -> Option<WorkerTask> {
        let mut admitting = self.projects.iter_mut().enumerate().filter(|(_, work)| work.admits(worker));
        admitting.find_map(|(project, work)| {
            [Engine::Plain, Engine::Fast].into_iter().find_map(|engine| {
                let mutant = Some(work.queue(engine)).filter(|queue| is_open(queue))?.take(worker)?;
                Some(WorkerTask::Judge { project, engine, mutant })
            })
        })
    }

    /// Records that a worker has set up for an engine at this `cost`, and how long it expects a `trial` to take.
    pub fn record_set_up(&mut self, worker: usize, project: usize, engine: Engine, cost: Duration, trial: Duration) {
        let queue = self.projects[project].queue(engine);
        queue.workers.insert(worker);
        queue.set_up_cost.get_or_insert(cost.max(RUNNER_COST));
        queue.estimated_trial = trial;
    }

    /// Queues mutants for an engine, in this worker's batch.
    pub fn add(&mut self, worker: usize, project: usize, engine: Engine, mutants: impl IntoIterator<Item = usize>) {
        let ProjectWork { ranks, fast, plain, .. } = &mut self.projects[project];
        let batches = &mut if engine == Engine::Fast { fast } else { plain }.batches;
        let batch = batches.entry(if ranks.is_some() { SHARED_BATCH } else { worker }).or_default();
        batch.extend(mutants);
        if let Some(ranks) = ranks {
            batch.make_contiguous().sort_by(|&one, &other| ranks[one].total_cmp(&ranks[other]));
        }
    }

    /// Queues a mutant for the fast engine again, after others that may come to share its unfiltered run.
    pub fn postpone(&mut self, worker: usize, project: usize, mutant: usize) {
        if let Some(ranks) = &mut self.projects[project].ranks {
            // The sample ends at the first mutant without a verdict, so none may wait long.
            ranks[mutant] += (ranks[mutant] / 8.0).max(1.0 / ranks.len() as f64);
        }
        self.add(worker, project, Engine::Fast, [mutant]);
    }

    /// Stops handing out this project's mutants.
    pub fn block(&mut self, project: usize) {
        self.projects[project].is_blocked = true;
    }

    /// Stops handing out tasks.
    pub fn close(&mut self) {
        self.is_closed = true;
    }

    /// Records a finished task, and returns whether it was its project's last.
    pub fn complete(&mut self, task: WorkerTask, took: Duration) -> bool {
        let project = task.project();
        let work = &mut self.projects[project];
        work.busy -= 1;
        if let WorkerTask::Judge { engine, .. } = task {
            work.queue(engine).spent += took;
            work.queue(engine).trials += 1;
        }
        work.is_finished()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    /// Worker 1 has prepared project 0, which has ten fast mutants.
    fn prepared(serial: &[bool], trial: Duration) -> WorkQueue {
        let mut queue = WorkQueue::new(serial.iter().map(|&is_serial| (is_serial, None)));
        assert_eq!(queue.next(1), NextTask::Take(WorkerTask::Prepare { project: 0 }));
        queue.record_set_up(1, 0, Engine::Fast, SECOND, trial);
        queue.add(1, 0, Engine::Fast, 0..10);
        assert!(!queue.complete(WorkerTask::Prepare { project: 0 }, SECOND));
        queue
    }

    fn fast(mutant: usize) -> WorkerTask {
        WorkerTask::Judge { project: 0, engine: Engine::Fast, mutant }
    }

    #[test]
    fn one_project_is_built_during_the_trials_of_another() {
        let mut queue = prepared(&[false, false], SECOND);
        assert_eq!(queue.next(1), NextTask::Take(fast(0)));
        assert_eq!(queue.next(2), NextTask::Take(WorkerTask::Prepare { project: 1 }));
    }

    #[test]
    fn an_idle_worker_takes_the_far_half() {
        assert_eq!(prepared(&[false], SECOND).next(2), NextTask::Take(fast(5)));
    }

    #[test]
    fn a_closed_queue_sends_waiting_workers_away() {
        let mut queue = prepared(&[true], SECOND);
        queue.close();
        assert_eq!([queue.next(1), queue.next(2)], [NextTask::Leave, NextTask::Leave]);
    }

    #[test]
    fn nobody_joins_a_serial_project_or_one_that_is_nearly_done() {
        assert_eq!(prepared(&[true], SECOND).next(2), NextTask::Wait);
        assert_eq!(prepared(&[false], SECOND / 100).next(2), NextTask::Wait);
    }

    #[test]
    fn under_a_budget_one_worker_keeps_two_projects_about_equally_far() {
        let ranks = |count: usize| Some((0..count).map(|mutant| 1.0 - mutant as f64 / count as f64).collect());
        let (sizes, mut done) = ([1000, 100], [0, 0]);
        let mut queue = WorkQueue::new(sizes.map(|size| (false, ranks(size))));
        while let NextTask::Take(task) = queue.next(1) {
            match task {
                WorkerTask::Prepare { project } => queue.add(1, project, Engine::Fast, 0..sizes[project]),
                WorkerTask::Judge { project, mutant, .. } => {
                    done[project] += 1;
                    assert_eq!(mutant, sizes[project] - done[project]);
                }
            }
            queue.complete(task, SECOND);
            let [one, other] = [0, 1].map(|project| done[project] as f64 / sizes[project] as f64);
            assert!(one.max(other) <= 1.25 * one.min(other) + 0.05, "{done:?}");
        }
        assert_eq!(done, sizes);
    }

    #[test]
    fn workers_leave_when_the_last_trial_is_complete() {
        let mut queue = prepared(&[false], SECOND);
        for mutant in 0..10 {
            assert_eq!(queue.next(1), NextTask::Take(fast(mutant)));
            assert_eq!(queue.complete(fast(mutant), SECOND), mutant == 9);
        }
        assert_eq!(queue.next(2), NextTask::Leave);
    }
}
