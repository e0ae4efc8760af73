//! Embeds the guest code that runs inside `node --test`.

use std::path::PathBuf;

use anyhow::Result;

use crate::adapter::{WorkerEnv, embedded};
use crate::typescript::shared_guest;

const GUEST_FILES: &[(&str, &str)] = embedded!["guest": "list.cjs", "reporter.mjs", "worker.cjs"];

/// Installs that code and the shared guest code into a sandbox, and returns the path of one of its files.
pub(super) fn installed(env: &WorkerEnv, file: &str) -> Result<PathBuf> {
    Ok(shared_guest::install(env, "node_test", GUEST_FILES)?.runner.join(file))
}
