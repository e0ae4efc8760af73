//! The guest's files, and their place beside a sandbox.

use std::path::PathBuf;

use anyhow::Result;

use crate::adapter::{WorkerEnv, embedded};

pub const PACKAGE: &str = "polymut_guest";
const FILES: &[(&str, &str)] = embedded!["guest":
    "__init__.py", "__main__.py", "belongings.py", "child.py", "failures.py", "forks.py", "items.py", "library.py",
    "lines.py", "link.py", "loading.py", "options.py", "outside.py", "parents.py", "places.py", "probes.py",
    "recorder.py", "sources.py", "state.py", "suite.py", "survey.py", "swapping.py", "tracer.py", "tracing.py",
    "trial.py"
];

/// Writes the guest, and gives the folder from which it can be imported.
pub fn install(env: &WorkerEnv) -> Result<PathBuf> {
    Ok(env.install(&format!("guest/{PACKAGE}"), FILES)?.with_file_name("").components().collect())
}
