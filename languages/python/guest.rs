//! The guest's files, and their place beside a sandbox.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::language::Bench;

pub const PACKAGE: &str = "polymut_guest";

macro_rules! embedded {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("guest/", $name)))),*] };
}

const FILES: &[(&str, &str)] = embedded![
    "__init__.py",
    "__main__.py",
    "belongings.py",
    "child.py",
    "failures.py",
    "forks.py",
    "items.py",
    "library.py",
    "lines.py",
    "link.py",
    "loading.py",
    "options.py",
    "outside.py",
    "parents.py",
    "places.py",
    "probes.py",
    "recorder.py",
    "sources.py",
    "state.py",
    "suite.py",
    "survey.py",
    "swapping.py",
    "tracer.py",
    "tracing.py",
    "trial.py"
];

/// Writes the guest, and gives the folder from which it can be imported.
pub fn install(bench: &Bench) -> Result<PathBuf> {
    let home = bench.sandbox.scratch().join("guest");
    let package = home.join(PACKAGE);
    let write = || {
        fs::create_dir_all(&package)?;
        FILES.iter().try_for_each(|(name, text)| fs::write(package.join(name), text))
    };
    write().with_context(|| format!("cannot write {}", package.display()))?;
    Ok(home)
}
