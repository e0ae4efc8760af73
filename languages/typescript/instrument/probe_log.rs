//! Reads the log that `guest/switches.cjs` keeps in the processes in which no mutant can be turned on.

use std::path::{Path, PathBuf};

use crate::adapter::ProbeId;

/// What has run in such processes. Each line of the log is a probe's number, a script's path or JSON.
#[derive(Default)]
pub struct ProbeLog {
    pub probes: Vec<ProbeId>,
    /// The repository's scripts that Node was started with.
    pub scripts: Vec<PathBuf>,
    /// What `guest/unchecked_tests.cjs` has noted about type checks, in any process.
    pub type_checks: Vec<String>,
}

impl ProbeLog {
    /// Reads a log. One that does not exist is empty.
    pub fn read(file: &Path) -> Self {
        let mut log = Self::default();
        for line in std::fs::read_to_string(file).unwrap_or_default().lines() {
            match line.parse() {
                Ok(probe) => log.probes.push(probe),
                Err(_) if line.starts_with('{') => log.type_checks.push(line.to_owned()),
                Err(_) => log.scripts.push(line.into()),
            }
        }
        log
    }
}
