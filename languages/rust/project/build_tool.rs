//! Cargo as a project's build tool: its toolchain, and the variables that it needs in a sandbox.

use std::path::Path;

use anyhow::Result;

use super::{cargo, dependency_cache, shim};
use crate::adapter::{BuildTool, Toolchain, WorkerEnv, folder_in_home, version_of};
use crate::model::Project;
use crate::sandbox::ToolHome;
use crate::system;

const HOME_VARIABLE: &str = "CARGO_HOME";
/// Variables that are set unless `polymut.toml` has them. Backtraces are slow to make and are never read, and cargo's
/// output must be plain enough to parse. Debug information stays as it is, since the size of stack frames depends on it.
const DEFAULT_VARIABLES: &[(&str, &str)] = &[
    ("RUST_BACKTRACE", "0"),
    ("CARGO_TERM_COLOR", "never"),
    ("CARGO_TERM_QUIET", "false"),
    ("CARGO_TERM_PROGRESS_WHEN", "never"),
];

/// The build tool of every Rust project.
pub struct Cargo;

impl BuildTool for Cargo {
    fn toolchain(&self, root: &Path, project: &Project) -> Toolchain {
        let home = self.tool_home(project).map(|home| home.folder);
        Toolchain {
            versions: version_of("rustc", "-vV", root, project),
            installed: home
                .into_iter()
                .flat_map(|home| ["config.toml", "config"].map(|name| home.join(name)))
                .collect(),
            variables: &[
                "CARGO_BUILD_RUSTFLAGS",
                "CARGO_BUILD_TARGET",
                "CARGO_ENCODED_RUSTFLAGS",
                "CARGO_PROFILE_",
                "RUSTC",
                "RUSTDOCFLAGS",
                "RUSTFLAGS",
                "RUST_",
            ],
        }
    }

    fn tool_home(&self, project: &Project) -> Option<ToolHome> {
        let folder = folder_in_home(project, HOME_VARIABLE, ".cargo")?;
        Some(ToolHome { variable: HOME_VARIABLE, folder, package_extension: None })
    }

    fn set_up(&self, env: &mut WorkerEnv) -> Result<()> {
        for (name, value) in DEFAULT_VARIABLES {
            if !env.project.settings.env.contains_key(*name) {
                env.set_variable(name, value);
            }
        }
        // Cargo detects changes by file times, so two sandboxes must never build in one folder.
        for name in cargo::TARGET_FOLDER_VARIABLES {
            env.set_variable(name, cargo::target_folder(env));
        }
        // An sccache server outside the sandbox cannot reach its files, so each sandbox starts its own.
        env.set_variable("SCCACHE_SERVER_PORT", system::free_port()?.to_string());
        shim::install(env)
    }

    fn restore_cache(&self, env: &WorkerEnv) {
        dependency_cache::restore(env, &cargo::target_folder(env));
    }

    fn fill_cache(&self, env: &WorkerEnv) {
        dependency_cache::store(env);
    }
}
