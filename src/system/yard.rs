//! The folder that holds one repository's sandboxes: outside the repository, kept between runs, and locked by one run at a time.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::os;

const KEPT_UNUSED: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// Holds the repository's path, is the lock, and has the time of the last use.
const OWNER_FILE: &str = "owner";

pub struct Yard {
    folder: PathBuf,
    _lock: File,
}

impl Yard {
    /// Shards have one each, so that they can share a checkout and a machine.
    pub fn claim(root: &Path, shard: Option<usize>) -> Result<Self> {
        let all =
            os::private_folder("polymut").context("cannot make a folder for sandboxes; set TMPDIR to another place")?;
        ensure!(
            !all.starts_with(root),
            "sandboxes would lie inside the repository, in {}. Set TMPDIR to a folder outside it.",
            all.display()
        );
        let suffix = shard.map(|shard| format!("-{shard}")).unwrap_or_default();
        let folder = all.join(short_hash(root.as_os_str().as_encoded_bytes()) + &suffix);
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let mut lock = File::options().create(true).write(true).truncate(false).open(folder.join(OWNER_FILE))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another polymut is at work in {}. Wait for it to end, or stop it.", root.display())
            }
            locked => locked?,
        }
        lock.write_all(root.to_string_lossy().as_bytes())?;
        Ok(Self { folder, _lock: lock })
    }

    /// Where the sandbox with this name lives.
    pub fn home(&self, name: &str) -> PathBuf {
        self.folder.join(short_hash(name.as_bytes()))
    }

    /// Removes the sandboxes of repositories that are gone, or that no run has used for a week.
    pub fn reclaim_stale(&self) {
        self.reclaim(|root, unused| !root.exists() || unused > Some(KEPT_UNUSED));
    }

    /// Removes those of its shards too.
    pub fn remove(self, own_root: &Path) -> Result<()> {
        self.reclaim(|root, _| root == own_root);
        fs::remove_dir_all(&self.folder).with_context(|| format!("cannot remove {}", self.folder.display()))
    }

    fn reclaim(&self, is_done_with: impl Fn(&Path, Option<Duration>) -> bool) {
        for other in fs::read_dir(self.folder.with_file_name("")).into_iter().flatten().flatten() {
            let owner = other.path().join(OWNER_FILE);
            // One that is empty is being claimed just now, and a lock on it would be taken for another run.
            let Some(root) = fs::read_to_string(&owner).ok().filter(|root| !root.is_empty()) else { continue };
            let unused =
                fs::metadata(&owner).and_then(|owner| owner.modified()).ok().and_then(|used| used.elapsed().ok());
            if is_done_with(Path::new(&root), unused)
                && let Some(_lock) = File::open(&owner).ok().filter(|lock| lock.try_lock().is_ok())
            {
                // Whatever is left is tried again by the next run.
                let _ = fs::remove_dir_all(other.path());
            }
        }
    }
}

fn short_hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..10].to_owned()
}
