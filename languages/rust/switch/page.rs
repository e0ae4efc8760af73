//! The host's side of the page: the file through which every process of a trial learns its mutant.
//!
//! It holds six `u64` (the count of mutants, the active one, whether to trace, the tick limit, the ticks, and whether
//! a process found the page without [`VARIABLE`]). Three tables follow, with an entry for each mutant: a byte for
//! reach, a byte for infection, and four `f64` for the ranges of a comparison's operands. The probes
//! of line coverage count as mutants here, and come after the real ones.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::model::{Infection, Operands};

pub const VARIABLE: &str = "POLYMUT_RUST_PAGE";

const HEADER_BYTES: usize = 6 * size_of::<u64>();
const NO_OPERANDS: [f64; 4] = [f64::INFINITY, f64::NEG_INFINITY, f64::INFINITY, f64::NEG_INFINITY];

pub struct Page {
    path: PathBuf,
    file: File,
    /// Rounded up, so that the operands are aligned.
    mutants: usize,
}

pub struct Counters {
    pub ticks: u64,
    pub was_found_at_home: bool,
}

impl Page {
    /// A page that traces.
    pub fn create(path: PathBuf, mutants: usize) -> Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(true).open(&path);
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        let page = Self { path, file, mutants: mutants.next_multiple_of(size_of::<f64>()) };
        let operands = NO_OPERANDS.map(f64::to_ne_bytes).concat().repeat(page.mutants);
        page.write(HEADER_BYTES, &[vec![0; 2 * page.mutants], operands].concat())?;
        page.trace()?;
        Ok(page)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn capacity(&self) -> usize {
        self.mutants
    }

    /// Starts a new trace of reach and ticks. Infections add up over all traces.
    pub fn trace(&self) -> io::Result<()> {
        self.write(HEADER_BYTES, &vec![0; self.mutants])?;
        self.set(None, true, u64::MAX)
    }

    pub fn switch(&self, mutant: Option<usize>, tick_limit: u64) -> io::Result<()> {
        self.set(mutant, false, tick_limit)
    }

    fn set(&self, mutant: Option<usize>, is_tracing: bool, tick_limit: u64) -> io::Result<()> {
        let active = mutant.map_or(u64::MAX, |mutant| mutant as u64);
        self.write(
            0,
            &[self.mutants as u64, active, is_tracing.into(), tick_limit, 0, 0].map(u64::to_ne_bytes).concat(),
        )
    }

    pub fn counters(&self) -> io::Result<Counters> {
        let header = self.read(0, HEADER_BYTES)?;
        let word = |index: usize| u64::from_ne_bytes(header.as_chunks().0[index]);
        Ok(Counters { ticks: word(4), was_found_at_home: word(5) != 0 })
    }

    pub fn reached(&self) -> io::Result<Vec<usize>> {
        let marks = self.read(HEADER_BYTES, self.mutants)?;
        Ok((0..self.mutants).filter(|&mutant| marks[mutant] != 0).collect())
    }

    /// What a mutant's probe has seen. It means nothing for a mutant without one.
    pub fn infection(&self, mutant: usize) -> io::Result<Infection> {
        if self.read(HEADER_BYTES + self.mutants + mutant, 1)? != [0] {
            return Ok(Infection::Possible);
        }
        let size = size_of_val(&NO_OPERANDS);
        let ranges = self.read(HEADER_BYTES + 2 * self.mutants + mutant * size, size)?;
        let value = |index: usize| f64::from_ne_bytes(ranges.as_chunks().0[index]);
        let (left, right) = ((value(0), value(1)), (value(2), value(3)));
        Ok(Infection::Never((left.0 <= left.1 && right.0 <= right.1).then_some(Operands { left, right })))
    }

    fn write(&self, at: usize, bytes: &[u8]) -> io::Result<()> {
        (&self.file).seek(SeekFrom::Start(at as u64))?;
        (&self.file).write_all(bytes)
    }

    fn read(&self, at: usize, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        (&self.file).seek(SeekFrom::Start(at as u64))?;
        (&self.file).read_exact(&mut bytes)?;
        Ok(bytes)
    }
}
