//! `polymut clean`: removes the repository's cached builds and its `.polymut` folder.

use anyhow::Result;

use crate::cli::exit::Exit;
use crate::discovery::repository_root;
use crate::results::output::{DEFAULT_FOLDER, remove_default_folder};
use crate::sandbox::SandboxPool;

/// Removes them, unless a run is under way.
pub fn execute() -> Result<Exit> {
    let root = repository_root()?;
    let pool = SandboxPool::claim(&root, None)?;
    remove_default_folder(&root)?;
    pool.reclaim_stale();
    pool.remove(&root)?;
    errln!("Removed the cached builds of {}, and its {DEFAULT_FOLDER}", root.display());
    Ok(Exit::Complete)
}
