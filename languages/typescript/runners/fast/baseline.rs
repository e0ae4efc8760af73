//! What trials need to know from a suite's baseline. Files are named by their index in the suite.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use super::protocol::{NodeResponse, NodeTestFile};
use crate::adapter::{ProbeId, StartState, Trial};
use crate::model::TestId;

/// A trial runs a file after those that come before it in its process, if they take no longer than this.
/// Otherwise it does so only where the mutant is likely to meet their state, and the engine checks a share of the rest.
const CHEAP_PREFIX: Duration = Duration::from_secs(1);

/// The findings on a whole suite.
pub(super) struct NodeBaseline {
    pub files: Vec<TracedNodeFile>,
    /// The guest's id for each test.
    pub test_ids: Vec<String>,
    /// Whether a trial runs only the tests that it is asked for.
    pub selects_tests: bool,
    /// The mutants whose code runs only once in a worker.
    pub once_only: HashSet<ProbeId>,
    /// The extra time that a file may take when a worker first runs it.
    pub warm_up: Duration,
    /// The time that the suite's own command takes.
    pub own_command_time: Duration,
}

/// A test file, with what the baseline showed about it.
pub(super) struct TracedNodeFile {
    pub file: NodeTestFile,
    pub tests: Range<TestId>,
    pub ticks: u64,
    /// The times of its quickest run and of its slowest, which is usually the first.
    pub durations: (Duration, Duration),
    /// The sum of its tests' own times, if the tool selects tests.
    pub time_in_tests: Duration,
    /// Whether only a run of the suite's own command shows that a mutant survives the file.
    pub is_checked_in_whole_run: bool,
    /// Whether the file passes only once in a worker.
    pub needs_new_worker: bool,
    /// Whether the file has passed without the files that come before it in its process.
    pub passes_alone: bool,
    /// The mutants that run before a statement with an external effect.
    pub before_effects: HashSet<usize>,
    /// The mutants that run outside the tests, such as in an import.
    pub at_load: HashSet<usize>,
    /// The probes that each of its runs has hit.
    pub always_hit: HashSet<ProbeId>,
    /// The mutants whose code the file reads as text.
    pub read_as_text: HashSet<usize>,
    /// Whether the file uses installed packages that a worker keeps from one run to the next.
    pub uses_packages: bool,
    pub has_late_error: bool,
    pub leaves_handles: bool,
    /// What the file logs, if the configuration looks at logs.
    pub logs: HashSet<String>,
    /// The files that each run has left in the sandbox.
    pub left_files: Vec<BTreeSet<PathBuf>>,
}

impl TracedNodeFile {
    /// Returns why the file's pass in a reused worker does not show that it passes under the project's own command.
    pub fn doubt_about(&self, mutants: &[usize], response: &NodeResponse) -> Option<&'static str> {
        if response.has_late_error && !self.has_late_error {
            Some("it causes an error just after a test file has ended")
        } else if response.leaves_handles && !self.leaves_handles {
            Some("it leaves a timer or a server running, which may keep the runner from ending")
        } else if response.logs.iter().any(|log| !self.logs.contains(log)) {
            Some("it logs something new, and vitest's configuration looks at logs")
        } else {
            self.reads_text_of(mutants).then_some("a test reads its code as text")
        }
    }

    /// Returns whether the file reads the code of one of these mutants as text.
    pub fn reads_text_of(&self, mutants: &[usize]) -> bool {
        mutants.iter().any(|mutant| self.read_as_text.contains(mutant))
    }

    /// Returns whether the file leaves no more than this with no mutant too. Names that differ from run to run are
    /// random, so they are only counted.
    pub fn usually_leaves(&self, left: &BTreeSet<PathBuf>) -> bool {
        let has_random_names = self.left_files.windows(2).any(|runs| runs[0] != runs[1]);
        let is_covered = |usual: &BTreeSet<_>| left.is_subset(usual) || has_random_names && left.len() <= usual.len();
        self.left_files.iter().any(is_covered)
    }
}

impl NodeBaseline {
    /// Returns the file that holds a test.
    pub fn file_of(&self, test: TestId) -> usize {
        self.files.partition_point(|file| file.tests.end <= test)
    }

    /// Returns the files that hold these tests, in the order of their first tests.
    pub fn files_of(&self, tests: &[TestId]) -> Vec<usize> {
        let mut is_listed = vec![false; self.files.len()];
        let files = tests.iter().map(|&test| self.file_of(test));
        files.filter(|&file| !std::mem::replace(&mut is_listed[file], true)).collect()
    }

    /// Divides a trial into sequences of files, each of which runs in one worker with no reset in between.
    pub fn sequences(&self, trial: &Trial) -> VecDeque<Range<usize>> {
        let (asked, mut sequences) = (self.files_of(trial.tests), VecDeque::<Range<usize>>::new());
        for &file in &asked {
            if sequences.iter().any(|sequence| sequence.contains(&file)) {
                continue;
            }
            let shares = |other: &usize| self.files[*other].file.shares_process_with(&self.files[file].file);
            let first = (0..file).rev().take_while(shares).last().unwrap_or(file);
            let together = Vec::from_iter(asked.iter().copied().filter(shares));
            let last = together.iter().copied().max().unwrap_or(file);
            let prefix: Duration = self.files[first..last].iter().map(|file| file.durations.0).sum();
            let meets_state = |&file: &usize| {
                let file = &self.files[file];
                let is_stateful = |mutant| file.at_load.contains(&mutant) || file.before_effects.contains(&mutant);
                !file.passes_alone || trial.code.mutant().is_some_and(is_stateful)
            };
            let keeps_order =
                trial.start_state == StartState::Fresh || prefix <= CHEAP_PREFIX || together.iter().any(meets_state);
            sequences.push_back(if keeps_order { first..last + 1 } else { file..file + 1 });
        }
        sequences
    }

    /// Returns whether the effect of these mutants in these files involves state that a worker keeps between runs.
    pub fn involves_worker_state(&self, mutants: &[usize], files: Range<usize>) -> bool {
        let files = &self.files[files];
        mutants
            .iter()
            .any(|it| self.once_only.contains(it) || files.iter().any(|file| file.before_effects.contains(it)))
    }
}
