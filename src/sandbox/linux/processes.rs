//! Follows the observed processes: which test each is running, and which of them report the variables that they read.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::sync::Arc;

use crate::sandbox::access_log::BUILD_STAGE;

/// A process's id, followed by those of its ancestors below polymut.
type Lineage = Arc<[u32]>;

/// A program that an observed process has started.
struct StartedProgram {
    lineage: Lineage,
    stage: usize,
    reports_variables: bool,
}

/// The state of the processes under one observer. Its methods take the id of the thread that has made a call.
#[derive(Default)]
pub struct ObservedProcesses {
    /// By thread.
    lineages: HashMap<u32, Lineage>,
    /// For each process that has announced a test, the test that each of its threads is running.
    tests: HashMap<u32, HashMap<u32, Arc<str>>>,
    test_processes: HashSet<u32>,
    programs: Vec<StartedProgram>,
}

impl ObservedProcesses {
    /// Notes that a thread is starting a program.
    pub fn start_program(&mut self, thread: u32, stage: usize) {
        // The id may have been another process's before.
        self.lineages.remove(&thread);
        let lineage = self.lineage(thread);
        self.programs.push(StartedProgram { lineage, stage, reports_variables: false });
    }

    /// Notes that a thread's program reports each variable that it reads.
    pub fn announce_variables(&mut self, thread: u32) {
        let process = self.lineage(thread)[0];
        if let Some(program) = self.programs.iter_mut().rfind(|program| program.lineage[0] == process) {
            program.reports_variables = true;
        }
    }

    /// Notes that a thread has begun the test with this key, or that it runs none if the key is empty.
    pub fn announce_test(&mut self, thread: u32, key: &str) {
        let process = self.lineage(thread)[0];
        self.test_processes.insert(process);
        let running = self.tests.entry(process).or_default();
        if !key.is_empty() {
            running.insert(thread, key.into());
        } else if running.remove(&thread).is_none() {
            running.clear();
        }
    }

    /// Forgets the running tests, whose processes may have ended without a word.
    pub fn end_tests(&mut self) {
        self.tests.clear();
    }

    /// Returns the tests that a thread may be working for: its own, or else those of its process or of an ancestor.
    pub fn tests_of(&mut self, thread: u32) -> Vec<Arc<str>> {
        if self.tests.is_empty() {
            return Vec::new();
        }
        let lineage = self.lineage(thread);
        let mut running = lineage.iter().filter_map(|process| self.tests.get(process));
        let Some(running) = running.find(|running| !running.is_empty()) else { return Vec::new() };
        running.get(&thread).map_or_else(|| running.values().cloned().collect(), |own| vec![own.clone()])
    }

    /// Returns the stages in which a build, a runner or a test has started a program that may read any variable.
    /// A runner's own helpers, such as its transpiler, do not count.
    pub fn stages_with_unreported_variables(&self) -> BTreeSet<usize> {
        let counts = |StartedProgram { lineage, stage, reports_variables }: &&StartedProgram| {
            let serves_tests = lineage.iter().any(|process| self.test_processes.contains(process));
            !reports_variables && (*stage == BUILD_STAGE || lineage.len() == 1 || serves_tests)
        };
        self.programs.iter().filter(counts).map(|program| program.stage).collect()
    }

    fn lineage(&mut self, thread: u32) -> Lineage {
        if let Some(known) = self.lineages.get(&thread) {
            return known.clone();
        }
        let status = fs::read(format!("/proc/{thread}/status")).unwrap_or_default();
        let status = String::from_utf8_lossy(&status);
        let field = |name: &str| status.lines().find_map(|line| line.strip_prefix(name)?.trim().parse::<u32>().ok());
        let parent = field("PPid:").filter(|&parent| parent > 1 && parent != std::process::id());
        let ancestors = parent.map(|parent| self.lineage(parent)).unwrap_or_default();
        let lineage: Lineage = [field("Tgid:").unwrap_or(thread)].iter().chain(&*ancestors).copied().collect();
        self.lineages.insert(thread, lineage.clone());
        lineage
    }
}
