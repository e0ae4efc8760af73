//! Polymut's side of the file that every instrumented process maps into memory.
//!
//! The file tells the guest runtime which mutant is on, and collects what the probes see. It holds, in this order:
//!
//! | part | content |
//! |---|---|
//! | header | six `u64`, as in the guest's `Header` |
//! | hits | one byte for each probe |
//! | infections | one byte for each probe |
//! | operands | four `f64` for each probe: the least and the greatest value on each side of a comparison |
//!
//! The mutants' probes come first, and those of line coverage follow.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::adapter::{ProbeId, WorkerEnv};
use crate::model::{Infection, Operands};

const HEADER_BYTES: usize = 6 * size_of::<u64>();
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
pub struct GuestCounters {
    pub ticks: u64,
    /// Whether some process had lost [`SharedMemory::VARIABLE`], and used the path that is compiled into the runtime.
    pub used_default_path: bool,
}

impl SharedMemory {
    /// The variable that gives a process the file's path.
    pub const VARIABLE: &str = "POLYMUT_RUST_SHARED_MEMORY";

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
        memory.write(HEADER_BYTES, &[vec![0; 2 * memory.capacity], operands].concat())?;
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

    /// Prepares a traced run with no mutant. It clears the hits and ticks; infections add up over all runs.
    pub fn start_trace(&self) -> io::Result<()> {
        self.write(HEADER_BYTES, &vec![0; self.capacity])?;
        self.write_header(None, true, u64::MAX)
    }

    /// Prepares an untraced run with this mutant on. A process ends itself once the ticks exceed the limit.
    pub fn start_trial(&self, mutant: Option<usize>, tick_limit: u64) -> io::Result<()> {
        self.write_header(mutant, false, tick_limit)
    }

    /// Returns the counters of the last run.
    pub fn counters(&self) -> io::Result<GuestCounters> {
        let header = self.read(0, HEADER_BYTES)?;
        let word = |index: usize| u64::from_ne_bytes(header.as_chunks().0[index]);
        Ok(GuestCounters { ticks: word(4), used_default_path: word(5) != 0 })
    }

    /// Returns the probes that were hit since [`Self::start_trace`], in ascending order.
    pub fn hits(&self) -> io::Result<Vec<ProbeId>> {
        let flags = self.read(HEADER_BYTES, self.capacity)?;
        Ok((0..self.capacity).filter(|&probe| flags[probe] != 0).collect())
    }

    /// Returns what a mutant's infection probe has seen. The result is meaningless for a mutant that has none.
    pub fn infection(&self, mutant: usize) -> io::Result<Infection> {
        if self.read(HEADER_BYTES + self.capacity + mutant, 1)? != [0] {
            return Ok(Infection::Possible);
        }
        let size = size_of_val(&EMPTY_RANGES);
        let ranges = self.read(HEADER_BYTES + 2 * self.capacity + mutant * size, size)?;
        let value = |index: usize| f64::from_ne_bytes(ranges.as_chunks().0[index]);
        let (left, right) = ((value(0), value(1)), (value(2), value(3)));
        Ok(Infection::Never((left.0 <= left.1 && right.0 <= right.1).then_some(Operands { left, right })))
    }

    fn write_header(&self, mutant: Option<usize>, is_tracing: bool, tick_limit: u64) -> io::Result<()> {
        let active_mutant = mutant.map_or(u64::MAX, |mutant| mutant as u64);
        let header = [self.capacity as u64, active_mutant, is_tracing.into(), tick_limit, 0, 0];
        self.write(0, &header.map(u64::to_ne_bytes).concat())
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
