//! `polymut clean`.

use anyhow::{Context, Result};

use super::{Exit, out, repository};
use crate::sandbox::SandboxPool;

pub fn perform() -> Result<Exit> {
    let root = repository::root()?;
    let pool = SandboxPool::claim(&root, None)?;
    let results = root.join(out::DEFAULT_FOLDER);
    if results.exists() {
        std::fs::remove_dir_all(&results).with_context(|| format!("cannot remove {}", results.display()))?;
    }
    pool.reclaim_stale();
    pool.remove(&root)?;
    errln!("Removed the cached builds of {}, and its {}", root.display(), out::DEFAULT_FOLDER);
    Ok(Exit::Complete)
}
