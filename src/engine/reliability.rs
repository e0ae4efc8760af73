//! Tracks which of a project's tests are flaky, and whether they *clash*: fail because two workers run them at once.
//! Either finding voids the earlier kills that it could explain, and those mutants are judged again.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, RwLock};
use std::time::{Duration, Instant};

/// Optional checks may take the trials' time divided by this.
const TRIALS_PER_CHECK: u32 = 16;
/// Kills that nothing makes suspect are repeated in order for this long, plus the trials' time divided by the next.
const ORDER_CHECK_ALLOWANCE: Duration = Duration::from_secs(1);
const TRIALS_PER_ORDER_CHECK: u32 = 32;

/// What is known about the reliability of one project's tests. All workers and both engines share it.
#[derive(Default)]
pub struct Reliability {
    /// Held for reading while tests run beside others, and for writing while they run alone.
    turn: RwLock<()>,
    serial: AtomicBool,
    running: AtomicUsize,
    has_overlapped: AtomicBool,
    state: Mutex<ReliabilityState>,
}

#[derive(Default)]
struct ReliabilityState {
    flaky: BTreeSet<String>,
    order_dependent: BTreeSet<String>,
    /// For each killed mutant, the tests that failed.
    kills: HashMap<usize, Vec<String>>,
    /// The mutants whose kills are void.
    void: Vec<usize>,
    kills_by_test: HashMap<String, u32>,
    trials: Duration,
    checks: Duration,
    order_checks: Duration,
}

impl Reliability {
    fn state(&self) -> MutexGuard<'_, ReliabilityState> {
        self.state.lock().unwrap()
    }

    /// Runs a trial beside those of other workers, unless the tests are known to clash.
    pub fn trial<T>(&self, tests: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = self.in_turn(tests);
        self.state().trials += began.elapsed();
        result
    }

    /// Runs a control or a repeat in the same way as [`Self::trial`], and counts its time as checking.
    pub fn check<T>(&self, tests: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = self.in_turn(tests);
        self.state().checks += began.elapsed();
        result
    }

    /// Runs a control or a repeat while no other worker runs this project's tests.
    pub fn check_alone<T>(&self, tests: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = self.alone(tests);
        self.state().checks += began.elapsed();
        result
    }

    /// Runs tests while no other worker runs this project's.
    pub fn alone<T>(&self, tests: impl FnOnce() -> T) -> T {
        let _turn = self.turn.write();
        tests()
    }

    /// Runs tests in the same way as [`Self::trial`], without counting their time.
    pub fn in_turn<T>(&self, tests: impl FnOnce() -> T) -> T {
        let turn = self.turn.read();
        if self.is_serial() {
            drop(turn);
            return self.alone(tests);
        }
        if self.running.fetch_add(1, SeqCst) > 0 {
            self.has_overlapped.store(true, SeqCst);
        }
        let result = tests();
        self.running.fetch_sub(1, SeqCst);
        result
    }

    /// Returns whether there is time for an optional check. Those may take `free`, plus a share of the trials' time.
    /// So a small project has every kill checked, and a large one a steady sample.
    pub fn can_afford_a_check(&self, free: Duration) -> bool {
        let state = self.state();
        state.checks < free + state.trials / TRIALS_PER_CHECK
    }

    /// Sets time aside for repeating a kill in the suite's own order. Returns false if too little is left for that.
    pub fn reserve_order_check(&self, cost: Duration) -> bool {
        let mut state = self.state();
        let fits = state.order_checks + cost <= ORDER_CHECK_ALLOWANCE + state.trials / TRIALS_PER_ORDER_CHECK;
        state.order_checks += if fits { cost } else { Duration::ZERO };
        fits
    }

    /// Counts the time by which such a repeat has exceeded what was set aside for it.
    pub fn add_to_order_checks(&self, excess: Duration) {
        self.state().order_checks += excess;
    }

    /// Returns the time spent on trials, with their controls and repeats.
    pub fn time_in_trials(&self) -> Duration {
        let state = self.state();
        state.trials + state.checks
    }

    /// Returns the time spent on controls and repeats.
    pub fn time_in_checks(&self) -> Duration {
        self.state().checks
    }

    /// Counts a kill by this test, and returns whether it must be repeated whatever that costs.
    /// That is so for each test's first, fourth and sixteenth kill, and so on.
    pub fn is_due_for_a_check(&self, killer: &str) -> bool {
        let mut state = self.state();
        let kills = state.kills_by_test.entry(killer.to_owned()).or_default();
        *kills += 1;
        kills.is_power_of_two() && kills.ilog2().is_multiple_of(2)
    }

    /// Returns whether the tests have clashed, so that only one worker runs them at a time.
    pub fn is_serial(&self) -> bool {
        self.serial.load(SeqCst)
    }

    /// Returns whether another worker could have caused a failure that does not repeat.
    pub fn may_clash(&self) -> bool {
        self.has_overlapped.load(SeqCst) && !self.is_serial()
    }

    /// Returns a number that changes whenever kills are voided, for [`Self::record_kill`].
    pub fn epoch(&self) -> usize {
        self.epoch_of(&self.state())
    }

    fn epoch_of(&self, state: &ReliabilityState) -> usize {
        state.flaky.len() + usize::from(self.is_serial())
    }

    /// Records a kill whose trial began in this [`Self::epoch`]. If the epoch has changed since, the kill is void.
    pub fn record_kill(&self, mutant: usize, killers: Vec<String>, epoch: usize) {
        let mut state = self.state();
        if epoch == self.epoch_of(&state) {
            state.kills.insert(mutant, killers);
        } else {
            state.void.push(mutant);
        }
    }

    /// Records a timeout as a kill by no test. A clash voids it, since a test may wait for what another worker holds.
    pub fn record_timeout(&self, mutant: usize, epoch: usize) {
        self.record_kill(mutant, Vec::new(), epoch);
    }

    /// Forgets all kills, before a pass in which the mutants have other indexes.
    pub fn forget_kills(&self) {
        self.state().kills.clear();
    }

    /// Makes the project's tests run one worker at a time, and voids every kill so far.
    pub fn found_clash(&self) {
        tracing::debug!("tests clash between workers");
        let state = &mut *self.state();
        if !self.serial.swap(true, SeqCst) {
            state.void.extend(state.kills.drain().map(|(mutant, _)| mutant));
        }
    }

    /// Marks these tests as flaky, and voids the kills that only flaky tests made.
    pub fn found_flaky(&self, tests: impl IntoIterator<Item = String>) {
        let ReliabilityState { flaky, kills, void, .. } = &mut *self.state();
        flaky.extend(tests.into_iter().inspect(|test| tracing::debug!(test, "flaky")));
        void.extend(kills.extract_if(|_, killers| all_among(killers, flaky)).map(|(mutant, _)| mutant));
    }

    /// Records that a kill by this test did not hold in the suite's own order. The first time, that voids its other kills.
    pub fn found_order_dependence(&self, test: &str) {
        let ReliabilityState { order_dependent, kills, void, .. } = &mut *self.state();
        if order_dependent.insert(test.to_owned()) {
            void.extend(kills.extract_if(|_, killers| killers == &[test]).map(|(mutant, _)| mutant));
        }
    }

    /// Returns whether this test's kills count only in the suite's own order.
    pub fn depends_on_order(&self, test: &str) -> bool {
        self.state().order_dependent.contains(test)
    }

    /// Returns whether these tests are all flaky, so that their failure says nothing about a mutant.
    pub fn are_flaky(&self, tests: &[String]) -> bool {
        all_among(tests, &self.state().flaky)
    }

    /// Returns the names of the flaky tests.
    pub fn flaky_tests(&self) -> BTreeSet<String> {
        self.state().flaky.clone()
    }

    /// Returns the mutants whose kills have become void since the last call.
    pub fn take_void_kills(&self) -> Vec<usize> {
        std::mem::take(&mut self.state().void)
    }
}

fn all_among(tests: &[String], flaky: &BTreeSet<String>) -> bool {
    !tests.is_empty() && tests.iter().all(|test| flaky.contains(test))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_kills() -> Reliability {
        let reliability = Reliability::default();
        reliability.record_kill(0, vec!["shaky".into()], 0);
        reliability.record_kill(1, vec!["shaky".into(), "firm".into()], 0);
        reliability
    }

    #[test]
    fn a_flaky_test_loses_the_kills_that_are_its_alone() {
        let reliability = with_kills();
        reliability.found_flaky(["shaky".to_owned()]);
        assert_eq!(reliability.take_void_kills(), [0]);
    }

    #[test]
    fn a_clash_voids_every_kill_even_one_under_way() {
        let reliability = with_kills();
        let epoch = reliability.epoch();
        reliability.found_clash();
        reliability.record_kill(2, vec!["firm".into()], epoch);
        assert_eq!(BTreeSet::from_iter(reliability.take_void_kills()), BTreeSet::from([0, 1, 2]));
    }
}
