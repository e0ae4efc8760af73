//! The files through which instrumented code talks to polymut from a JVM that a test has started.
//!
//! Such a JVM has no channel. It reads the active mutants from one file, and appends the probes that it hits to
//! another. `ProbeState.java` is the other side.

use std::fs;
use std::io;
use std::path::PathBuf;

use super::protocol::mutants_field;
use crate::adapter::{EntryLog, ProbeId, WorkerEnv};

/// Returns the path of the file that names the active mutants.
pub fn mutant_file(env: &WorkerEnv) -> PathBuf {
    env.sandbox.scratch().join("active-mutant")
}

/// Turns exactly these mutants on in the child JVMs that start from now on.
pub fn set_mutants(env: &WorkerEnv, mutants: &[usize]) -> io::Result<()> {
    fs::write(mutant_file(env), mutants_field(mutants))
}

/// Forgets the probes that child JVMs have hit so far.
pub fn clear_hits(env: &WorkerEnv) -> io::Result<()> {
    fs::write(hits_file(env), "")
}

/// Returns the probes that child JVMs have hit since [`clear_hits`].
pub fn hits(env: &WorkerEnv) -> io::Result<Vec<ProbeId>> {
    Ok(fs::read_to_string(hits_file(env))?.lines().filter_map(|probe| probe.parse().ok()).collect())
}

/// Makes the file in which every JVM of a trial notes the methods that it enters. It has room for this many probes.
pub fn create_entry_log(env: &WorkerEnv, probes: usize) -> io::Result<EntryLog> {
    EntryLog::create(mutant_file(env).with_extension("entries"), probes)
}

fn hits_file(env: &WorkerEnv) -> PathBuf {
    mutant_file(env).with_extension("hits")
}
