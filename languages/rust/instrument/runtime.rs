//! Compiles the guest runtime, and makes it available to instrumented code.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::shared_memory::SharedMemory;
use crate::adapter::{WorkerEnv, embedded};
use crate::rust::project::cargo;
use crate::rust::project::shim::{RUNTIME_CRATE, RUNTIME_VARIABLE};
use crate::system::{self, Command};

const RUNTIME_FILES: &[(&str, &str)] =
    embedded!["../guest": "calls.rs", "constant.rs", "runtime.rs", "unix.rs", "windows.rs"];
/// The variable that gives the runtime the size of its tables when it is compiled.
const CAPACITY_VARIABLE: &str = "POLYMUT_RUST_CAPACITY";
const INCREMENTAL_VARIABLE: &str = "CARGO_INCREMENTAL";

/// Compiles the runtime with the project's own rustc, links it into this sandbox's builds, and returns its library.
/// A process that has lost [`SharedMemory::VARIABLE`] will use `default_memory`.
pub fn build(env: &mut WorkerEnv, default_memory: &SharedMemory) -> Result<PathBuf> {
    let folder = env.install("runtime", RUNTIME_FILES)?;
    let (source, library) = (folder.join("runtime.rs"), folder.join(format!("lib{RUNTIME_CRATE}.rlib")));
    let mut rustc = cargo::rustc(env);
    rustc.args(["--edition=2021", "-O", "--crate-type=rlib", "--cap-lints=allow", "--crate-name", RUNTIME_CRATE]);
    rustc.arg(source).arg("-o").arg(&library).env(SharedMemory::VARIABLE, default_memory.path());
    rustc.env(CAPACITY_VARIABLE, default_memory.capacity().to_string());
    system::stdout_of(rustc)?;
    link_into_builds(env, &library);
    Ok(library)
}

/// Makes every later build in this sandbox link to the runtime's library.
pub fn link_into_builds(env: &mut WorkerEnv, library: &Path) {
    env.set_variable(RUNTIME_VARIABLE, library);
    // Incremental builds would gain nothing: a failed build saves no state, and each run numbers its switches anew.
    env.set_variable(INCREMENTAL_VARIABLE, "0");
}

/// Undoes [`link_into_builds`] for one command.
pub fn leave_out_of(build: &mut Command) {
    build.env(RUNTIME_VARIABLE, "").env_remove(INCREMENTAL_VARIABLE);
}
