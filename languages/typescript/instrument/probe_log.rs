//! Reads the log that `guest/switches.cjs` keeps in the processes in which no mutant can be turned on.

use std::fs;
use std::path::{Path, PathBuf};

use crate::adapter::ProbeId;

/// What has run in such processes. Each line of the log is a probe's number, a process's id, a script's path or JSON.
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
        Self::parse(&fs::read_to_string(file).unwrap_or_default())
    }

    /// Reads a log, and those that `guest/children.cjs` has left beside it for processes that outlived their test file.
    pub fn read_with_children(file: &Path) -> Self {
        let neighbours = file.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        let is_log =
            |path: &PathBuf| path.as_os_str().as_encoded_bytes().starts_with(file.as_os_str().as_encoded_bytes());
        Self::parse(&String::from_iter(
            neighbours.map(|entry| entry.path()).filter(is_log).flat_map(fs::read_to_string),
        ))
    }

    fn parse(text: &str) -> Self {
        let mut log = Self::default();
        for line in text.lines() {
            match line.parse() {
                Ok(probe) => log.probes.push(probe),
                Err(_) if line.starts_with("pid ") => {}
                Err(_) if line.starts_with('{') => log.type_checks.push(line.to_owned()),
                Err(_) => log.scripts.push(line.into()),
            }
        }
        log
    }
}
