//! `polymut init`.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Result, ensure};

use super::config::{FILE_NAME, VERSION};
use super::repository::{self, Repository, ScopeArguments};
use super::{Exit, writing};
use crate::run::Languages;

const SETTINGS: &str = r#"
# Globs from the root. One with no slash inside it matches at any depth.
# include = ["src/**"]
# exclude = ["migrations", "**/*_pb2.py"]

# operators = ["boundary", "comparison", "condition"]  # the default is all of them
# arid = true    # also judge logging, sleeps, messages and the like
# memory = 4096  # megabytes for each process of a trial

# break = 70     # fail a run whose score is below this
# max-crap = 30  # or in which a function is this complex for its coverage
# high = 80      # a score is green from here,
# low = 60       # and yellow from here

# A trial may take factor × its tests' time with no mutant, plus grace seconds.
# [timeouts]
# factor = 3
# grace = 5

# A project may have these keys:
#   args = ["…"]          more arguments for its test runner
#   env = { NAME = "…" }  variables for its tests
#   features = ["…"]      Cargo features
#   profiles = ["…"]      Maven profiles
#   serial = true         never run its tests in two workers at once
#   break = 90            fail a run in which its own score is below this
#   command = "…"         run its tests with this shell command
#   build = "…"           and build with this one first
"#;

pub fn perform(languages: Languages) -> Result<Exit> {
    let root = repository::root()?;
    let path = root.join(FILE_NAME);
    check_absent(&path)?;
    let mut text =
        format!("# All of this is optional: polymut runs with no configuration.\nversion = {VERSION}\n{SETTINGS}");
    for found in Repository::open(ScopeArguments::of_paths([root]), languages)?.projects {
        let folder = toml::Value::from(found.project.path.as_str());
        write!(text, "\n# [[project]]\n# path = {folder}\n# language = \"{}\"\n", found.project.language)?;
    }
    // Finding the projects of a large repository takes a while.
    check_absent(&path)?;
    writing::write_whole(&path, |out| Ok(out.write_all(text.as_bytes())?))?;
    errln!("Wrote {}", path.display());
    Ok(Exit::Complete)
}

/// Fails if anything is at `path`, even a symbolic link whose target is missing.
fn check_absent(path: &Path) -> Result<()> {
    ensure!(path.symlink_metadata().is_err(), "{} is there already. Edit it, or delete it first.", path.display());
    Ok(())
}
