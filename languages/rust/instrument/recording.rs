//! Runs `cargo test` under the recorder, which compiles the doctests and shows how each test program is started.

use std::fs;

use anyhow::Result;

use super::shared_memory::SharedMemory;
use crate::adapter::WorkerEnv;
use crate::rust::project::recorder::{self, ProgramRecord};
use crate::rust::project::{cargo, shim};
use crate::system::{self, Limits, ProcessOutput};

/// One run of `cargo test` in which only the doctests were executed.
pub struct TestRecording {
    /// Cargo's result, whose output names the doctests.
    pub process: ProcessOutput,
    /// Every test program, in the order in which cargo started them.
    pub programs: Vec<ProgramRecord>,
}

impl TestRecording {
    /// Records the sandbox's test programs. The doctests write their hits to `memory`.
    pub fn run(env: &WorkerEnv, memory: &SharedMemory) -> Result<Self> {
        let records = env.sandbox.scratch().join("programs");
        system::remove_all(&records)?;
        fs::create_dir_all(&records)?;
        let config = shim::recorder_config(env, &records, SharedMemory::VARIABLE, memory.path())?;
        let command = cargo::test(env, &["--no-fail-fast", "--config", &config]);
        let process = system::run(command, Limits::SETUP)?;
        Ok(Self { process, programs: recorder::read_records(&records)? })
    }
}
