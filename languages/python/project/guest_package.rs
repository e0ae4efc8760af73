//! Installs `polymut_guest`, the Python package with the guest code that all test runners share.

use std::path::PathBuf;

use anyhow::Result;

use crate::adapter::{WorkerEnv, embedded};

const SHARED_FILES: &[(&str, &str)] = embedded!["../guest":
    "__init__.py", "call_log.py", "channel.py", "child_recorder.py", "code_cache.py", "database_server.py", "django_databases.py",
    "entry_log.py", "external_use.py", "fork_safety.py", "fork_server.py", "forks.py", "framework.py", "global_state.py", "hot_swap.py",
    "import_hook.py", "input_markers.py", "instrumented_file.py", "instrumented_project.py", "item_index.py",
    "launcher.py", "line_coverage.py", "mutant_compiler.py", "probes.py", "recorder.py", "run_log.py",
    "saved_databases.py", "saved_files.py", "source_text.py", "stack_depth.py", "syntax_tree.py", "trace_server.py", "tracer.py",
    "trial.py", "validity.py", "value_text.py"
];

/// Writes the shared package into the sandbox's scratch space, and returns the folder from which it can be imported.
pub fn install_shared(env: &WorkerEnv) -> Result<PathBuf> {
    install(env, "polymut_guest", SHARED_FILES)
}

/// Writes a package beside the shared one, and returns the folder that holds both.
pub fn install(env: &WorkerEnv, package: &str, files: &[(&str, &str)]) -> Result<PathBuf> {
    Ok(env.install(&format!("guest/{package}"), files)?.with_file_name("").components().collect())
}
