//! What a run learns about a project's tests: which are flaky, and whether they clash in parallel.
//! Either finding voids the kills that it casts doubt on.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, RwLock};
use std::time::{Duration, Instant};

const TRIALS_PER_CHECK: u32 = 16;

#[derive(Default)]
pub struct Reliability {
    turn: RwLock<()>,
    serial: AtomicBool,
    running: AtomicUsize,
    has_overlapped: AtomicBool,
    findings: Mutex<Findings>,
}

#[derive(Default)]
struct Findings {
    flaky: BTreeSet<String>,
    /// By mutant, the tests that failed.
    kills: HashMap<usize, Vec<String>>,
    void: Vec<usize>,
    kills_by_test: HashMap<String, u32>,
    trials: Duration,
    checks: Duration,
}

impl Reliability {
    fn findings(&self) -> MutexGuard<'_, Findings> {
        self.findings.lock().unwrap()
    }

    /// Runs tests beside other workers', unless they are known to clash.
    pub fn trial<T>(&self, tests: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = self.in_turn(tests);
        self.findings().trials += began.elapsed();
        result
    }

    /// The same for a run that only checks another.
    pub fn check<T>(&self, tests: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = self.in_turn(tests);
        self.findings().checks += began.elapsed();
        result
    }

    pub fn check_alone<T>(&self, tests: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = self.alone(tests);
        self.findings().checks += began.elapsed();
        result
    }

    /// Runs tests while no other worker runs this project's.
    pub fn alone<T>(&self, tests: impl FnOnce() -> T) -> T {
        let _turn = self.turn.write();
        tests()
    }

    fn in_turn<T>(&self, tests: impl FnOnce() -> T) -> T {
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

    /// Checks beyond the required ones may take `free`, plus a share of the trials' time.
    /// So a small project has every kill checked, and a large one a steady sample.
    pub fn can_afford_a_check(&self, free: Duration) -> bool {
        let findings = self.findings();
        findings.checks < free + findings.trials / TRIALS_PER_CHECK
    }

    pub fn time_in_checks(&self) -> Duration {
        self.findings().checks
    }

    /// Counts a kill. Whatever it costs, each test's first, fourth, sixteenth and so on must repeat.
    pub fn is_due_for_a_check(&self, killer: &str) -> bool {
        let mut findings = self.findings();
        let kills = findings.kills_by_test.entry(killer.to_owned()).or_default();
        *kills += 1;
        kills.is_power_of_two() && kills.ilog2().is_multiple_of(2)
    }

    pub fn is_serial(&self) -> bool {
        self.serial.load(SeqCst)
    }

    /// Whether a failure that does not repeat could be another worker's doing.
    pub fn may_clash(&self) -> bool {
        self.has_overlapped.load(SeqCst) && !self.is_serial()
    }

    /// A number that changes whenever kills are voided. A kill from before the change is void too.
    pub fn epoch(&self) -> usize {
        self.epoch_of(&self.findings())
    }

    fn epoch_of(&self, findings: &Findings) -> usize {
        findings.flaky.len() + usize::from(self.is_serial())
    }

    pub fn record_kill(&self, mutant: usize, killers: Vec<String>, epoch: usize) {
        let mut findings = self.findings();
        if epoch == self.epoch_of(&findings) {
            findings.kills.insert(mutant, killers);
        } else {
            findings.void.push(mutant);
        }
    }

    /// For a new pass, whose mutants have other indexes.
    pub fn forget_kills(&self) {
        self.findings().kills.clear();
    }

    pub fn found_clash(&self) {
        let findings = &mut *self.findings();
        if !self.serial.swap(true, SeqCst) {
            findings.void.extend(findings.kills.drain().map(|(mutant, _)| mutant));
        }
    }

    pub fn found_flaky(&self, tests: impl IntoIterator<Item = String>) {
        let Findings { flaky, kills, void, .. } = &mut *self.findings();
        flaky.extend(tests);
        void.extend(kills.extract_if(|_, killers| all_among(killers, flaky)).map(|(mutant, _)| mutant));
    }

    /// Whether these failures say nothing about a mutant.
    pub fn are_flaky(&self, tests: &[String]) -> bool {
        all_among(tests, &self.findings().flaky)
    }

    pub fn flaky_tests(&self) -> BTreeSet<String> {
        self.findings().flaky.clone()
    }

    /// The mutants that must be judged again.
    pub fn take_void_kills(&self) -> Vec<usize> {
        std::mem::take(&mut self.findings().void)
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
