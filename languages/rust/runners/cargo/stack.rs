//! Keeps the larger stack frames of instrumented code from changing a verdict.
//!
//! Tests run on the stack that cargo gives them, so what fits with switches also fits without. An overflow proves
//! nothing, so the mutant is built without switches. A *deep* test overflows even with no mutant, and gets a larger
//! stack. Its failures still count, but it cannot show that a mutant survives.

use std::collections::{HashMap, HashSet};
use std::io;

use crate::adapter::ProbeId;
use crate::rust::instrument::SharedMemory;
use crate::system::{Command, ProcessOutput};

/// The stack size for the threads of a deep test.
const LARGE_STACK_BYTES: usize = 64 << 20;

/// Returns whether a stack has overflowed in the last run, in the test program or in a process that it started.
pub fn has_overflowed(process: &ProcessOutput, memory: &SharedMemory) -> io::Result<bool> {
    Ok(!process.succeeded()
        && (memory.flags()?.has_overflowed_stack || process.output.contains("has overflowed its stack")))
}

/// Returns whether instrumented code has overflowed. A test program without switches may still start one that has them.
pub fn has_overflowed_with_switches(
    process: &ProcessOutput,
    memory: &SharedMemory,
    has_switches: bool,
) -> io::Result<bool> {
    Ok(has_overflowed(process, memory)? && (has_switches || memory.flags()?.has_overflowed_stack))
}

/// Gives a test program's threads the stack of a deep test.
pub fn enlarge(command: &mut Command) {
    command.env("RUST_MIN_STACK", LARGE_STACK_BYTES.to_string());
}

/// The deep tests, each with the probes that it hits. A test is its group's index and its name in libtest, or no name
/// for a run of the whole group.
#[derive(Default)]
pub struct DeepTests(HashMap<(usize, Option<String>), HashSet<ProbeId>>);

impl DeepTests {
    /// Records a run of a deep test.
    pub fn add(&mut self, group: usize, name: Option<&str>, hits: impl Iterator<Item = ProbeId>) {
        self.0.entry((group, name.map(str::to_owned))).or_default().extend(hits);
    }

    /// Returns the probes that a test hits, or `None` if it is not deep.
    pub fn hits_of(&self, group: usize, name: Option<&str>) -> Option<&HashSet<ProbeId>> {
        self.0.get(&(group, name.map(str::to_owned)))
    }
}
