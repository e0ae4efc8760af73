//! `--budget`: a time limit for the run, and an order in which the mutants judged so far are always a fair sample.

use std::str::FromStr;
use std::time::{Duration, Instant};

use crate::model::Mutant;

const LONGEST_BUDGET: Duration = Duration::from_secs(365 * 24 * 60 * 60);
/// A twentieth of a budget is reserved for ending the trials and writing the report, but no more than this.
const LONGEST_RESERVE: Duration = Duration::from_secs(5);

/// The time that a run may take in all.
#[derive(Clone, Copy)]
pub struct Budget(Duration);

impl FromStr for Budget {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let time = humantime::parse_duration(text).ok().filter(|time| !time.is_zero() && *time <= LONGEST_BUDGET);
        time.map(Self).ok_or("give a time with its unit, such as 90s, 45m or 1h30m")
    }
}

impl Budget {
    /// Returns when the trials of a run that began at `started` must stop.
    pub fn deadline(self, started: Instant) -> Instant {
        started + self.0 - LONGEST_RESERVE.min(self.0 / 20)
    }
}

/// Returns each mutant's rank: a random number from 0 to 1 that says when it is judged.
/// It depends only on the id and the seed, so the next run continues in the same order.
pub fn ranks(mutants: &[Mutant], seed: u64) -> Vec<f64> {
    let seed = fastrand::Rng::with_seed(seed).u64(..);
    let rank = |mutant: &Mutant| {
        fastrand::Rng::with_seed(u64::from_str_radix(&mutant.id, 16).unwrap_or_default() ^ seed).f64()
    };
    mutants.iter().map(rank).collect()
}

/// Returns those of `mutants` that rank after the first pending one.
/// Some kinds of verdict come sooner than others, so counting these would bias the sample.
pub fn after_first_gap(mutants: &[usize], ranks: &[f64], is_pending: impl Fn(usize) -> bool) -> Vec<usize> {
    let pending = mutants.iter().filter(|&&mutant| is_pending(mutant));
    let gap = pending.map(|&mutant| ranks[mutant]).fold(f64::INFINITY, f64::min);
    mutants.iter().copied().filter(|&mutant| ranks[mutant] > gap).collect()
}
