//! Takes the build steps of a project's test scripts on its instrumented sources, once in each sandbox.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::probe_log::ProbeLog;
use crate::adapter::{ProbeId, WorkerEnv};
use crate::system::{self, Limits, ProcessOutput};
use crate::typescript::project::build_steps::SuiteBuild;
use crate::typescript::shared_guest;

/// What a build that has passed did.
#[derive(Default)]
pub(super) struct NodeBuildRecord {
    /// The files and folders that it wrote, relative to the root.
    pub written: BTreeSet<String>,
    /// The probes that it hit, by running the project's code.
    pub probes: Vec<ProbeId>,
    /// What the TypeScript compiler read, if its type check had to be turned off.
    pub compiler_reads: Vec<CompilerRead>,
}

/// One line of the log that `guest/unchecked_build.cjs` keeps.
#[derive(Deserialize)]
pub(super) struct CompilerRead {
    /// The folder of the `typescript` package.
    pub compiler: PathBuf,
    pub file: PathBuf,
}

/// Builds, and keeps the results in the sandbox. Returns the build's output if it fails.
/// Instrumented code passes no type check, so a build that has one needs `skips_types`.
pub(super) fn run(
    env: &mut WorkerEnv,
    build: &SuiteBuild,
    skips_types: bool,
) -> Result<Result<NodeBuildRecord, ProcessOutput>> {
    let Some(mut command) = build.command(env) else { return Ok(Ok(NodeBuildRecord::default())) };
    let (guest, logs) = (shared_guest::install_shared(env)?, tempfile::TempDir::new_in(env.sandbox.scratch())?);
    let [probe_log, compiler_log] = ["probes", "compiler"].map(|name| logs.path().join(name));
    command.env("POLYMUT_PROBE_LOG", &probe_log).env("POLYMUT_COMPILER_LOG", &compiler_log);
    shared_guest::preload(env, &mut command, &guest.join("switches.cjs"));
    if skips_types {
        shared_guest::preload(env, &mut command, &guest.join("unchecked_build.cjs"));
    }
    env.sandbox.reset()?;
    let output = system::run(command, Limits::SETUP)?;
    if !output.succeeded() {
        env.sandbox.reset()?;
        return Ok(Err(output));
    }
    let written = changed_paths(env);
    env.sandbox.keep_built_files()?;
    // That leaves out the files that git tracks.
    for path in changed_paths(env) {
        keep_tracked(env, &path).with_context(|| format!("cannot keep {path}, which its build writes"))?;
    }
    env.sandbox.clear_temp_dir()?;
    let reads = fs::read_to_string(compiler_log).unwrap_or_default();
    let compiler_reads = reads.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    Ok(Ok(NodeBuildRecord { written, probes: ProbeLog::read(&probe_log).probes, compiler_reads }))
}

/// Makes a path that a build has used relative to the root. Under an overlay, a build runs at the repository's own path.
pub(super) fn relative_path(env: &WorkerEnv, path: &Path) -> Option<String> {
    env.relative(path).or_else(|| Some(system::with_slashes(path.strip_prefix(&env.root).ok()?)))
}

fn changed_paths(env: &mut WorkerEnv) -> BTreeSet<String> {
    let left = env.sandbox.left_files();
    left.iter().filter_map(|path| Some(system::with_slashes(path.strip_prefix("tree").ok()?))).collect()
}

fn keep_tracked(env: &mut WorkerEnv, path: &str) -> Result<()> {
    let entries = ignore::WalkBuilder::new(env.path(path)).standard_filters(false).build().flatten();
    for file in Vec::from_iter(entries.filter(|entry| entry.file_type().is_some_and(|it| it.is_file()))) {
        if let Some(relative) = env.relative(file.path()) {
            env.sandbox.write(relative, fs::read(file.path())?)?;
        }
    }
    Ok(())
}
