//! Chooses between `cargo test` and nextest by a run, where nextest is installed and the repository does not say.

use std::path::Path;

use anyhow::Result;

use super::job::{CargoJob, JobKind};
use crate::adapter::WorkerEnv;
use crate::system::{self, Limits};

/// How often `cargo test` must fail, so that a flaky test does not decide.
const FAILING_RUNS: usize = 2;

/// Makes a job use nextest if its tests pass only there. They must be built, and they run with these variables.
pub fn observe(env: &mut WorkerEnv, job: &CargoJob, variables: &[(&str, &Path)]) -> Result<()> {
    if matches!(job.kind, JobKind::Extension(_)) || !job.is_active() || !job.nextest.is_open(env) {
        return Ok(());
    }
    let mut passes = |words: &[&str]| -> Result<bool> {
        let mut command = job.test(env, words);
        command.envs(variables.iter().copied());
        let has_passed = system::run(command, Limits::SETUP)?.succeeded();
        job.clear_target_temp_dir(env);
        env.sandbox.reset()?;
        env.sandbox.clear_temp_dir()?;
        Ok(has_passed)
    };
    let mut is_needed = true;
    for _ in 0..FAILING_RUNS {
        is_needed = is_needed && !passes(&["test", "--tests"])?;
    }
    let _ = job.nextest.is_needed.set(is_needed && passes(&["nextest", "run"])?);
    Ok(())
}
