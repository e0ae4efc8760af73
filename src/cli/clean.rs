//! `polymut clean`.

use anyhow::{Context, Result};

use super::{Exit, out, repository};
use crate::system::Yard;

pub fn perform() -> Result<Exit> {
    let root = repository::root()?;
    let yard = Yard::claim(&root, None)?;
    let results = root.join(out::DEFAULT_FOLDER);
    if results.exists() {
        std::fs::remove_dir_all(&results).with_context(|| format!("cannot remove {}", results.display()))?;
    }
    yard.reclaim_stale();
    yard.remove(&root)?;
    errln!("Removed the sandboxes of {}, and its {} folder", root.display(), out::DEFAULT_FOLDER);
    Ok(Exit::Complete)
}
