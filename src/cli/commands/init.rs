//! `polymut init`: writes a `polymut.toml` in which every setting is commented out.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::cli::exit::Exit;
use crate::cli::streams::warn;
use crate::config::{CONFIG_FILE, template};
use crate::discovery::{Languages, Repository, ScopeOptions, repository_root};
use crate::results::output::write_atomically;

/// Writes the file, unless there is one already.
pub fn execute(languages: Languages) -> Result<Exit> {
    let root = repository_root()?;
    let path = root.join(CONFIG_FILE);
    check_absent(&path)?;
    let projects = Repository::open(ScopeOptions::of_paths([root]), languages, warn)?.projects;
    let text = template(projects.iter().map(|configured| &*configured.project));
    // The file may have appeared meanwhile, since finding the projects of a large repository takes a while.
    check_absent(&path)?;
    write_atomically(&path, |out| Ok(out.write_all(text.as_bytes())?))?;
    errln!("Wrote {}", path.display());
    Ok(Exit::Complete)
}

/// Fails if anything is at `path`, even a symbolic link whose target is missing.
fn check_absent(path: &Path) -> Result<()> {
    ensure!(path.symlink_metadata().is_err(), "{} is there already. Edit it, or delete it first.", path.display());
    Ok(())
}
