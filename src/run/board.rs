//! The work that is left, and who takes what next. Pure: the scheduler keeps it under a lock.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use crate::model::Engine;

/// A runner and a sandbox of its own cost a joining worker about this much.
const RUNNER_COST: Duration = Duration::from_millis(500);
/// Under a budget, a worker stays with a project until that is this far ahead of another, or by a quarter.
const LEAST_LEAD: f64 = 0.03;
/// Under a budget, all workers take from this one stretch.
const EVERYONE: usize = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Prepare { project: usize },
    Judge { project: usize, engine: Engine, mutant: usize },
}

#[derive(Debug, PartialEq, Eq)]
pub enum Next {
    Take(Task),
    Wait,
    Leave,
}

pub struct Board {
    projects: Vec<Work>,
}

struct Work {
    is_serial: bool,
    /// Under a budget, each mutant's turn, from 0 to 1.
    ranks: Option<Vec<f64>>,
    is_started: bool,
    is_blocked: bool,
    /// Workers in the middle of a task.
    busy: usize,
    fast: Queue,
    plain: Queue,
}

/// The mutants for one engine. Each worker has a stretch of its own, since neighbours share files and killers.
#[derive(Default)]
struct Queue {
    stretches: BTreeMap<usize, VecDeque<usize>>,
    /// The workers that have set up for this engine.
    crew: BTreeSet<usize>,
    /// What setting up costs, once that is known.
    entry_cost: Option<Duration>,
    guessed_trial: Duration,
    spent: Duration,
    trials: u32,
}

impl Queue {
    fn len(&self) -> usize {
        self.stretches.values().map(VecDeque::len).sum()
    }

    fn is_worth_joining(&self) -> bool {
        let trial = (self.spent + self.guessed_trial) / (self.trials + 1);
        let share = trial.mul_f64(self.len() as f64 / self.crew.len().max(1) as f64);
        self.crew.is_empty() || self.entry_cost.is_some_and(|cost| share > 2 * cost)
    }

    fn take(&mut self, worker: usize) -> Option<usize> {
        if self.stretches.get(&worker).is_none_or(VecDeque::is_empty) {
            let (owner, longest) = self.stretches.iter_mut().max_by_key(|(_, stretch)| stretch.len())?;
            let kept = if self.crew.contains(owner) { longest.len() / 2 } else { 0 };
            let taken = longest.split_off(kept);
            self.stretches.insert(worker, taken);
        }
        let mutant = self.stretches.get_mut(&worker)?.pop_front()?;
        self.crew.insert(worker);
        Some(mutant)
    }
}

impl Work {
    fn queue(&mut self, engine: Engine) -> &mut Queue {
        match engine {
            Engine::Fast => &mut self.fast,
            Engine::Plain => &mut self.plain,
        }
    }

    fn is_finished(&self) -> bool {
        self.is_started && self.busy == 0 && (self.is_blocked || self.fast.len() + self.plain.len() == 0)
    }

    fn admits(&self, worker: usize) -> bool {
        let mut crew = self.fast.crew.iter().chain(&self.plain.crew);
        !self.is_blocked && (!self.is_serial || crew.all(|member| *member == worker))
    }
}

impl Board {
    /// For each project, whether it is serial, and its ranks.
    pub fn new(projects: impl IntoIterator<Item = (bool, Option<Vec<f64>>)>) -> Self {
        let work = |(is_serial, ranks)| Work {
            is_serial,
            ranks,
            is_started: false,
            is_blocked: false,
            busy: 0,
            fast: Queue::default(),
            plain: Queue::default(),
        };
        Self { projects: projects.into_iter().map(work).collect() }
    }

    /// A worker stays with what it is set up for, then builds the next project, and only then helps another worker.
    pub fn next(&mut self, worker: usize) -> Next {
        let task = if self.projects.iter().any(|work| work.ranks.is_some()) {
            self.preparation().or_else(|| self.trial_by_rank(worker))
        } else {
            self.trial(worker, |queue| queue.crew.contains(&worker))
                .or_else(|| self.preparation())
                .or_else(|| self.trial(worker, Queue::is_worth_joining))
        };
        let Some(task) = task else {
            return if self.projects.iter().all(Work::is_finished) { Next::Leave } else { Next::Wait };
        };
        let (Task::Prepare { project } | Task::Judge { project, .. }) = task;
        self.projects[project].busy += 1;
        for (_, other) in self.projects.iter_mut().enumerate().filter(|(index, _)| *index != project) {
            other.fast.crew.remove(&worker);
            other.plain.crew.remove(&worker);
        }
        Next::Take(task)
    }

    fn preparation(&mut self) -> Option<Task> {
        let project = self.projects.iter().position(|work| !work.is_started)?;
        self.projects[project].is_started = true;
        Some(Task::Prepare { project })
    }

    /// Keeps all projects about equally far, so that what is judged at any time is a fair sample.
    fn trial_by_rank(&mut self, worker: usize) -> Option<Task> {
        let mut heads = Vec::new();
        for (project, work) in self.projects.iter().enumerate().filter(|(_, work)| work.admits(worker)) {
            let is_here = work.fast.crew.contains(&worker) || work.plain.crew.contains(&worker);
            for (engine, queue) in [(Engine::Plain, &work.plain), (Engine::Fast, &work.fast)] {
                let head = queue.stretches.get(&EVERYONE).and_then(VecDeque::front);
                let head = head.filter(|_| queue.crew.contains(&worker) || queue.is_worth_joining());
                heads.extend(
                    head.zip(work.ranks.as_ref()).map(|(&head, ranks)| (ranks[head], is_here, project, engine)),
                );
            }
        }
        heads.sort_by(|one, other| one.0.total_cmp(&other.0));
        let last = heads.first()?;
        let furthest = last.0 + LEAST_LEAD.max(last.0 / 4.0);
        let &(_, _, project, engine) =
            heads.iter().find(|(rank, is_here, ..)| *is_here && *rank <= furthest).unwrap_or(last);
        let queue = self.projects[project].queue(engine);
        queue.crew.insert(worker);
        Some(Task::Judge { project, engine, mutant: queue.stretches.get_mut(&EVERYONE)?.pop_front()? })
    }

    /// Plain trials come first, since they are the slowest.
    fn trial(&mut self, worker: usize, is_open: impl Fn(&Queue) -> bool) -> Option<Task> {
        let mut admitting = self.projects.iter_mut().enumerate().filter(|(_, work)| work.admits(worker));
        admitting.find_map(|(project, work)| {
            [Engine::Plain, Engine::Fast].into_iter().find_map(|engine| {
                let mutant = Some(work.queue(engine)).filter(|queue| is_open(queue))?.take(worker)?;
                Some(Task::Judge { project, engine, mutant })
            })
        })
    }

    /// The worker has set up for an engine, at this cost, and expects a trial to take this long.
    pub fn set_up(&mut self, worker: usize, project: usize, engine: Engine, cost: Duration, trial: Duration) {
        let queue = self.projects[project].queue(engine);
        queue.crew.insert(worker);
        queue.entry_cost.get_or_insert(cost.max(RUNNER_COST));
        queue.guessed_trial = trial;
    }

    pub fn add(&mut self, worker: usize, project: usize, engine: Engine, mutants: impl IntoIterator<Item = usize>) {
        let Work { ranks, fast, plain, .. } = &mut self.projects[project];
        let stretches = &mut if engine == Engine::Fast { fast } else { plain }.stretches;
        let stretch = stretches.entry(if ranks.is_some() { EVERYONE } else { worker }).or_default();
        stretch.extend(mutants);
        if let Some(ranks) = ranks {
            stretch.make_contiguous().sort_by(|&one, &other| ranks[one].total_cmp(&ranks[other]));
        }
    }

    /// No more of the project's mutants are handed out.
    pub fn block(&mut self, project: usize) {
        self.projects[project].is_blocked = true;
    }

    /// Says whether that was the project's last task.
    pub fn complete(&mut self, task: Task, took: Duration) -> bool {
        let (Task::Prepare { project } | Task::Judge { project, .. }) = task;
        let work = &mut self.projects[project];
        work.busy -= 1;
        if let Task::Judge { engine, .. } = task {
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
    fn prepared(serial: &[bool], trial: Duration) -> Board {
        let mut board = Board::new(serial.iter().map(|&is_serial| (is_serial, None)));
        assert_eq!(board.next(1), Next::Take(Task::Prepare { project: 0 }));
        board.set_up(1, 0, Engine::Fast, SECOND, trial);
        board.add(1, 0, Engine::Fast, 0..10);
        assert!(!board.complete(Task::Prepare { project: 0 }, SECOND));
        board
    }

    fn fast(mutant: usize) -> Task {
        Task::Judge { project: 0, engine: Engine::Fast, mutant }
    }

    #[test]
    fn one_project_is_built_during_the_trials_of_another() {
        let mut board = prepared(&[false, false], SECOND);
        assert_eq!(board.next(1), Next::Take(fast(0)));
        assert_eq!(board.next(2), Next::Take(Task::Prepare { project: 1 }));
    }

    #[test]
    fn an_idle_worker_takes_the_far_half() {
        assert_eq!(prepared(&[false], SECOND).next(2), Next::Take(fast(5)));
    }

    #[test]
    fn nobody_joins_a_serial_project_or_one_that_is_nearly_done() {
        assert_eq!(prepared(&[true], SECOND).next(2), Next::Wait);
        assert_eq!(prepared(&[false], SECOND / 100).next(2), Next::Wait);
    }

    #[test]
    fn under_a_budget_one_worker_keeps_two_projects_about_equally_far() {
        let ranks = |count: usize| Some((0..count).map(|mutant| 1.0 - mutant as f64 / count as f64).collect());
        let (sizes, mut done) = ([1000, 100], [0, 0]);
        let mut board = Board::new(sizes.map(|size| (false, ranks(size))));
        while let Next::Take(task) = board.next(1) {
            match task {
                Task::Prepare { project } => board.add(1, project, Engine::Fast, 0..sizes[project]),
                Task::Judge { project, mutant, .. } => {
                    done[project] += 1;
                    assert_eq!(mutant, sizes[project] - done[project]);
                }
            }
            board.complete(task, SECOND);
            let [one, other] = [0, 1].map(|project| done[project] as f64 / sizes[project] as f64);
            assert!(one.max(other) <= 1.25 * one.min(other) + 0.05, "{done:?}");
        }
        assert_eq!(done, sizes);
    }

    #[test]
    fn workers_leave_when_the_last_trial_is_complete() {
        let mut board = prepared(&[false], SECOND);
        for mutant in 0..10 {
            assert_eq!(board.next(1), Next::Take(fast(mutant)));
            assert_eq!(board.complete(fast(mutant), SECOND), mutant == 9);
        }
        assert_eq!(board.next(2), Next::Leave);
    }
}
