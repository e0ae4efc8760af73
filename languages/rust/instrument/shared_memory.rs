//! Polymut's side of the file that every instrumented process maps into memory.
//!
//! The file tells the guest runtime which mutants are on, and collects what the probes see. It holds, in this order:
//!
//! | part | content |
//! |---|---|
//! | header | six `u64`, as in the guest's `Header` |
//! | active mutants | one byte for each probe |
//! | hits | one byte for each probe |
//! | infections | one byte for each probe |
//! | operands | four `f64` for each probe: the least and the greatest value on each side of a comparison |
//! | call log | the text that `adapter/call_log.rs` describes |
//!
//! The mutants' probes come first, and those of line coverage follow.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::adapter::{ProbeId, WorkerEnv};
use crate::model::{Infection, Operands};
use crate::rust::project::shim;

const HEADER_BYTES: usize = 6 * size_of::<u64>();
/// The offset of the header's field for the watched function. The length of the call log follows it.
const WATCHED_FUNCTION: usize = 4 * size_of::<u64>();
const CALL_LOG_BYTES: usize = 1 << 20;
// The tables that follow the header, in their order.
const ACTIVE: usize = 0;
const HITS: usize = 1;
const INFECTIONS: usize = 2;
const OPERANDS: usize = 3;
const CALL_LOG: usize = OPERANDS + size_of::<[f64; 4]>();
// The values of the header's first field.
const UNTRACED: u64 = 0;
const TRACED: u64 = 1;
const TRACED_CONTINUOUSLY: u64 = 2;
/// The ranges of a comparison that has seen no numbers.
const EMPTY_RANGES: [f64; 4] = [f64::INFINITY, f64::NEG_INFINITY, f64::INFINITY, f64::NEG_INFINITY];

/// The file through which polymut and the guest runtime communicate. One run at a time may use it.
pub struct SharedMemory {
    path: PathBuf,
    file: File,
    /// The number of probes, rounded up so that the operands are aligned.
    capacity: usize,
}

/// What the guest runtime has written to the header during one run.
pub struct GuestFlags {
    /// Whether some process ended because a stack overflowed. Only Unix reports it.
    pub has_overflowed_stack: bool,
    /// Whether some process had lost [`SharedMemory::VARIABLE`], and used the path that is compiled into the runtime.
    pub used_default_path: bool,
    /// Whether some process ended while it evaluated a constant, which the compiler would have done.
    pub has_unfinished_constant: bool,
}

impl SharedMemory {
    /// The variable that gives a process the file's path.
    pub const VARIABLE: &str = shim::MEMORY_VARIABLE;

    /// Creates the file at a sandbox's usual path for it, ready for tracing.
    pub fn create_default(env: &WorkerEnv, probe_count: usize) -> Result<Self> {
        Self::create(env.sandbox.scratch().join("shared-memory"), probe_count)
    }

    /// Creates or overwrites the file, ready for tracing.
    pub fn create(path: PathBuf, probe_count: usize) -> Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(true).open(&path);
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        let memory = Self { path, file, capacity: probe_count.next_multiple_of(size_of::<f64>()) };
        let operands = EMPTY_RANGES.map(f64::to_ne_bytes).concat().repeat(memory.capacity);
        memory.write(HEADER_BYTES, &[vec![0; OPERANDS * memory.capacity], operands].concat())?;
        memory.file.set_len((memory.table(CALL_LOG) + CALL_LOG_BYTES) as u64)?;
        memory.start_trace()?;
        Ok(memory)
    }

    /// Returns the file's path, which is the value for [`Self::VARIABLE`].
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the number of probes that the file has room for.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Prepares a traced run with no mutant. It clears the hits; infections add up over all runs.
    pub fn start_trace(&self) -> io::Result<()> {
        self.clear_hits()?;
        self.start_run(&[], TRACED)
    }

    /// Does the same for a process that runs many tests or is forked for trials. A probe then reports each hit, where
    /// it would otherwise turn itself off after the first.
    pub fn start_continuous_trace(&self) -> io::Result<()> {
        self.clear_hits()?;
        self.start_run(&[], TRACED_CONTINUOUSLY)
    }

    /// Forgets the hits so far.
    pub fn clear_hits(&self) -> io::Result<()> {
        self.write(self.table(HITS), &vec![0; self.capacity])
    }

    /// Prepares a run with these mutants on. Its hits are added to the earlier ones, and it records no infection.
    pub fn start_trial(&self, mutants: &[usize]) -> io::Result<()> {
        self.start_run(mutants, UNTRACED)
    }

    /// Makes the run that has just been prepared record calls, and watch the function with this key.
    pub fn request_calls(&self, key: u32) -> io::Result<()> {
        self.write(WATCHED_FUNCTION, &(u64::from(key) + 1).to_ne_bytes())
    }

    /// Returns the calls that the last run has recorded. A log that has overflowed counts as empty.
    pub fn calls(&self) -> io::Result<Vec<u8>> {
        let length = u64::from_ne_bytes(self.read(WATCHED_FUNCTION, 16)?.as_chunks().0[1]) as usize;
        self.read(self.table(CALL_LOG), if length <= CALL_LOG_BYTES { length } else { 0 })
    }

    /// Returns the flags of the last run.
    pub fn flags(&self) -> io::Result<GuestFlags> {
        let header = self.read(0, HEADER_BYTES)?;
        let is_set = |index: usize| u64::from_ne_bytes(header.as_chunks().0[index]) != 0;
        Ok(GuestFlags {
            used_default_path: is_set(1),
            has_overflowed_stack: is_set(2),
            has_unfinished_constant: is_set(3),
        })
    }

    /// Returns the probes that were hit since they were last cleared, in ascending order.
    pub fn hits(&self) -> io::Result<Vec<ProbeId>> {
        let flags = self.read(self.table(HITS), self.capacity)?;
        Ok((0..self.capacity).filter(|&probe| flags[probe] != 0).collect())
    }

    /// Returns the mutants whose values have differed from the original's since the last call.
    pub fn take_new_infections(&self) -> io::Result<Vec<usize>> {
        let mut flags = self.read(self.table(INFECTIONS), self.capacity)?;
        let infected = Vec::from_iter((0..self.capacity).filter(|&mutant| flags[mutant] == 1));
        // The guest writes 1. Any other mark keeps the infection for `Self::infection`.
        infected.iter().for_each(|&mutant| flags[mutant] = 2);
        self.write(self.table(INFECTIONS), &flags)?;
        Ok(infected)
    }

    /// Returns what a mutant's infection probe has seen. The result is meaningless for a mutant that has none.
    pub fn infection(&self, mutant: usize) -> io::Result<Infection> {
        if self.read(self.table(INFECTIONS) + mutant, 1)? != [0] {
            return Ok(Infection::Possible);
        }
        let size = size_of_val(&EMPTY_RANGES);
        let ranges = self.read(self.table(OPERANDS) + mutant * size, size)?;
        let value = |index: usize| f64::from_ne_bytes(ranges.as_chunks().0[index]);
        let (left, right) = ((value(0), value(1)), (value(2), value(3)));
        Ok(Infection::Never((left.0 <= left.1 && right.0 <= right.1).then_some(Operands { left, right })))
    }

    fn start_run(&self, mutants: &[usize], mode: u64) -> io::Result<()> {
        let mut start = mode.to_ne_bytes().to_vec();
        start.resize(self.table(ACTIVE) + self.capacity, 0);
        mutants.iter().for_each(|mutant| start[self.table(ACTIVE) + mutant] = 1);
        self.write(0, &start)
    }

    /// Returns the offset of a table.
    fn table(&self, number: usize) -> usize {
        HEADER_BYTES + number * self.capacity
    }

    fn write(&self, offset: usize, bytes: &[u8]) -> io::Result<()> {
        (&self.file).seek(SeekFrom::Start(offset as u64))?;
        (&self.file).write_all(bytes)
    }

    fn read(&self, offset: usize, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        (&self.file).seek(SeekFrom::Start(offset as u64))?;
        (&self.file).read_exact(&mut bytes)?;
        Ok(bytes)
    }
}
