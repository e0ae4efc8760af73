//! Embeds the guest code that runs inside vitest.

use anyhow::Result;

use crate::adapter::{WorkerEnv, embedded};
use crate::typescript::shared_guest::{self, NodeGuestFolders};

const GUEST_FILES: &[(&str, &str)] = embedded!["guest":
    "driver.mjs", "isolation.mjs", "modules.mjs", "reporter.mjs", "reporters.mjs", "runner.mjs",
    "specifications.mjs", "vitest.mjs", "worker.mjs"
];

/// Installs vitest's guest code and the shared guest code into a sandbox.
pub(super) fn install(env: &WorkerEnv) -> Result<NodeGuestFolders> {
    shared_guest::install(env, "vitest", GUEST_FILES)
}
