//! Installs guest code into a sandbox, in the same folders as in the source tree so that relative imports hold.

use std::path::PathBuf;

use anyhow::Result;

use crate::adapter::{WorkerEnv, embedded};

const SHARED_FILES: &[(&str, &str)] = embedded!["../guest": "channel.mjs", "results.cjs", "switches.cjs", "tracer.mjs"];
/// Runners leave the files in a `node_modules` to Node, so the guest is not part of the tests' module graph.
const GUEST_ROOT: &str = "node_modules/polymut";

/// The folders of the guest code in one sandbox.
pub(super) struct NodeGuestFolders {
    /// The code that all runners share.
    pub shared: PathBuf,
    /// The code of one runner.
    pub runner: PathBuf,
}

/// Installs the shared guest code and the `files` of one runner.
pub(super) fn install(env: &WorkerEnv, runner: &str, files: &[(&str, &str)]) -> Result<NodeGuestFolders> {
    Ok(NodeGuestFolders {
        shared: env.install(&format!("{GUEST_ROOT}/guest"), SHARED_FILES)?,
        runner: env.install(&format!("{GUEST_ROOT}/runners/{runner}/guest"), files)?,
    })
}
