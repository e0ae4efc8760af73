//! A time limit that counts CPU time, so that load on the machine does not shorten it.

use std::time::{Duration, Instant};

use super::os;

/// Processes that only wait get this many times the limit more, counting at most [`LONGEST_IDLE_UNIT`] of it.
const IDLE_FACTOR: u32 = 4;
const LONGEST_IDLE_UNIT: Duration = Duration::from_secs(1);
/// Processes count as waiting if they use less than one part in this many of a core.
const IDLE_SHARE: u32 = 10;
/// Most trials end before the CPU time is first read. Until then all time counts as CPU time.
const FIRST_READING: Duration = Duration::from_millis(100);
const SHORTEST_WAIT: Duration = Duration::from_millis(20);
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// The time limit of a process and its descendants.
///
/// It passes once both the clock and their CPU time have reached the limit. Processes that sleep or are deadlocked use
/// no CPU time, so it also passes when they are idle a few seconds later.
pub struct Deadline {
    leader: u32,
    limit: Duration,
    began: Instant,
    last_reading: Option<CpuReading>,
    /// The CPU time that counts against the limit.
    used: Duration,
}

/// The processes' total CPU time at one moment.
#[derive(Clone, Copy)]
struct CpuReading {
    elapsed: Duration,
    cpu: Duration,
}

impl Deadline {
    /// Starts the time for the process with this id.
    pub(super) fn start(leader: u32, limit: Duration) -> Self {
        Self { leader, limit, began: Instant::now(), last_reading: None, used: Duration::ZERO }
    }

    /// Returns how long to wait before asking again, or `None` once the deadline has passed.
    pub fn next_wait(&mut self) -> Option<Duration> {
        let elapsed = self.began.elapsed();
        if elapsed < FIRST_READING.min(self.limit) {
            return Some(FIRST_READING.min(self.limit) - elapsed);
        }
        self.wait_after(CpuReading { elapsed, cpu: os::cpu_time(self.leader) })
    }

    fn wait_after(&mut self, now: CpuReading) -> Option<Duration> {
        let last = self.last_reading.replace(now);
        // The total falls when a process ends and no other member of the group has waited for it.
        let added = last.map_or(FIRST_READING.min(now.elapsed).min(now.cpu), |last| now.cpu.saturating_sub(last.cpu));
        self.used += added;
        let is_idle = added * IDLE_SHARE < now.elapsed - last.map_or(Duration::ZERO, |last| last.elapsed);
        let idle_limit = self.limit + self.limit.min(LONGEST_IDLE_UNIT) * IDLE_FACTOR;
        if now.elapsed >= self.limit && self.used >= self.limit || now.elapsed >= idle_limit && is_idle {
            return None;
        }
        let until_used_up = self.limit.saturating_sub(self.used.min(now.elapsed));
        let until_idle = idle_limit.checked_sub(now.elapsed).unwrap_or(LONGEST_WAIT);
        Some(until_used_up.min(until_idle).max(SHORTEST_WAIT))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the clock time in tenths of a second at which a limit passes, for processes that use so many cores.
    fn passes_after(limit: u64, cores: f64) -> u128 {
        let (mut deadline, mut elapsed) = (Deadline::start(0, Duration::from_secs(limit)), FIRST_READING);
        while let Some(wait) = deadline.wait_after(CpuReading { elapsed, cpu: elapsed.mul_f64(cores) }) {
            elapsed += wait;
        }
        (elapsed.as_millis() + 50) / 100
    }

    #[test]
    fn a_busy_process_gets_its_whole_limit_of_cpu_time_whatever_the_load() {
        assert_eq!([1.0, 0.5, 0.125].map(|cores| passes_after(1, cores)), [10, 20, 80]);
    }

    #[test]
    fn threads_do_not_shorten_the_limit() {
        assert_eq!(passes_after(2, 8.0), 20);
    }

    #[test]
    fn an_idle_process_gets_four_more_seconds_on_the_clock() {
        assert_eq!([passes_after(1, 0.0), passes_after(1, 0.02), passes_after(30, 0.0)], [50, 50, 340]);
    }
}
