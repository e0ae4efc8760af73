//! Installs guest code into a sandbox, in the same folders as in the source tree so that relative imports hold.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::adapter::{WorkerEnv, embedded};
use crate::system::Command;

const SHARED_FILES: &[(&str, &str)] = embedded!["guest":
    "call_log.cjs", "callers.cjs", "channel.mjs", "children.cjs", "globals.mjs", "load_hooks.cjs", "markers.cjs", "results.cjs", "runner_types.mjs", "specialise.cjs", "switches.cjs", "syntax_check.cjs",
    "test_run.cjs", "text_reads.cjs", "timers.mjs", "tracer.cjs", "unchecked_build.cjs",
    "unchecked_tests.cjs", "value_text.cjs", "warm_process.mjs"
];
/// Runners leave the files in a `node_modules` to Node, so the guest is not part of the tests' module graph.
const GUEST_ROOT: &str = "node_modules/polymut";

/// The folders of the guest code in one sandbox.
pub struct NodeGuestFolders {
    /// The code of one runner.
    pub runner: PathBuf,
}

/// Installs the shared guest code, and returns its folder.
pub fn install_shared(env: &WorkerEnv) -> Result<PathBuf> {
    env.install(&format!("{GUEST_ROOT}/guest"), SHARED_FILES)
}

/// Installs the shared guest code and the `files` of one runner.
pub fn install(env: &WorkerEnv, runner: &str, files: &[(&str, &str)]) -> Result<NodeGuestFolders> {
    install_shared(env)?;
    Ok(NodeGuestFolders { runner: env.install(&format!("{GUEST_ROOT}/runners/{runner}/guest"), files)? })
}

/// Installs the shared guest code and the instrumenter's own `files`, and returns the folder of those.
pub fn install_for_instrumenter(env: &WorkerEnv, files: &[(&str, &str)]) -> Result<PathBuf> {
    install_shared(env)?;
    env.install(&format!("{GUEST_ROOT}/instrument/guest"), files)
}

/// Makes every Node process that a command starts load this file first.
pub fn preload(env: &WorkerEnv, command: &mut Command, file: &Path) {
    let set = command.get_envs().find(|(name, _)| *name == "NODE_OPTIONS").and_then(|(_, value)| value);
    let options = set.map(ToOwned::to_owned).or_else(|| env.variable("NODE_OPTIONS")).unwrap_or_default();
    command.env("NODE_OPTIONS", format!("--require {} {}", serde_json::json!(file), options.display()));
}
