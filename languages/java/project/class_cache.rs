//! Keeps the compiled classes of polymut's guest code from one run to the next.

use std::fmt::Debug;
use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::adapter::WorkerEnv;
use crate::system;

/// Fills `output` from the project's cache if that has classes for these inputs, and otherwise by calling `compile`.
pub fn compile_cached(
    env: &WorkerEnv,
    inputs: impl Debug,
    output: &Path,
    compile: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let cached = env.cache.join(system::digest(format!("{inputs:?}")));
    if cached.exists() {
        system::copy_with_times(&cached, output)?;
        return Ok(());
    }
    fs::create_dir_all(output)?;
    compile()?;
    // An interrupted copy must not be taken for a complete one.
    let draft = cached.with_extension("draft");
    system::copy_with_times(output, &draft)?;
    Ok(fs::rename(draft, cached)?)
}
