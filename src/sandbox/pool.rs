//! The folder that holds one repository's sandboxes. It lies outside the repository, and one run at a time locks it.
//!
//! ```text
//! polymut-UID/HASH/
//!   owner       the lock; holds the repository's path
//!   cache/      digests and compiled third-party packages, kept between runs
//!   mounts/     the overlay level's mount points; empty outside the run's mount namespace
//!   run-ID/     every copy of the user's files; removed when the run ends
//! ```

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::system;

const KEPT_UNUSED: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// Holds the repository's path, is the lock, and has the time of the last use.
const OWNER_FILE: &str = "owner";
const CACHE_FOLDER: &str = "cache";
const MOUNTS_FOLDER: &str = "mounts";

/// One run's exclusive claim to a repository's folder for sandboxes.
pub struct SandboxPool {
    folder: PathBuf,
    /// Its name is new in each run, since a killed run's watchdog may still be removing the last one.
    run_folder: PathBuf,
    _lock: File,
}

impl SandboxPool {
    /// Claims the pool of the repository at `root`. Each shard has its own, so that shards can share a checkout.
    pub fn claim(root: &Path, shard: Option<usize>) -> Result<Self> {
        let suffix = shard.map(|shard| format!("-{shard}")).unwrap_or_default();
        Self::claim_folder(Self::parent(root)?.join(short_hash(root.as_os_str().as_encoded_bytes()) + &suffix), root)
    }

    /// Claims this folder as the pool of the repository at `root`.
    pub fn claim_folder(folder: PathBuf, root: &Path) -> Result<Self> {
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let mut lock = File::options().create(true).write(true).truncate(false).open(folder.join(OWNER_FILE))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another polymut is already running in {}. Wait for it to end, or stop it.", root.display())
            }
            locked => locked?,
        }
        lock.write_all(root.to_string_lossy().as_bytes())?;
        let run_folder = folder.join(format!("run-{:06x}", fastrand::u32(..1 << 24)));
        Ok(Self { folder, run_folder, _lock: lock })
    }

    /// Returns the folder that holds the pools of all of this user's repositories.
    pub(super) fn parent(root: &Path) -> Result<PathBuf> {
        let all = system::private_folder("polymut")
            .context("cannot make a folder for sandboxes; set TMPDIR to another place")?;
        ensure!(
            !all.starts_with(root),
            "sandboxes would lie inside the repository, in {}. Set TMPDIR to a folder outside it.",
            all.display()
        );
        Ok(all)
    }

    /// Returns the pool's own folder.
    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Returns the folder for this run's snapshot and sandboxes.
    pub fn run_folder(&self) -> &Path {
        &self.run_folder
    }

    /// Returns the folder for the overlay level's mount points.
    pub(super) fn mounts_folder(&self) -> PathBuf {
        self.folder.join(MOUNTS_FOLDER)
    }

    /// Returns a folder that later runs find under the same name. Nothing of the user's may be copied into it.
    pub fn cache(&self, name: &str) -> PathBuf {
        self.folder.join(CACHE_FOLDER).join(short_hash(name.as_bytes()))
    }

    /// Removes what interrupted runs have left, and the pools of repositories that are gone or unused for a week.
    pub fn reclaim_stale(&self) {
        remove_run_folders(&self.folder);
        self.reclaim(|root, unused| !root.exists() || unused > Some(KEPT_UNUSED));
    }

    /// Removes this pool, and those of the repository's shards.
    pub fn remove(self, own_root: &Path) -> Result<()> {
        self.reclaim(|root, _| root == own_root);
        system::remove_all(&self.folder).with_context(|| format!("cannot remove {}", self.folder.display()))
    }

    fn reclaim(&self, is_done_with: impl Fn(&Path, Option<Duration>) -> bool) {
        for other in fs::read_dir(self.folder.with_file_name("")).into_iter().flatten().flatten() {
            let owner = other.path().join(OWNER_FILE);
            // One that is empty is being claimed just now, and a lock on it would be taken for another run.
            let Some(root) = fs::read_to_string(&owner).ok().filter(|root| !root.is_empty()) else { continue };
            let unused =
                fs::metadata(&owner).and_then(|owner| owner.modified()).ok().and_then(|used| used.elapsed().ok());
            let is_stale = is_done_with(Path::new(&root), unused);
            if (is_stale || run_folders(&other.path()).next().is_some())
                && let Some(_lock) = File::open(&owner).ok().filter(|lock| lock.try_lock().is_ok())
            {
                remove_run_folders(&other.path());
                // Whatever is left is tried again by the next run.
                let _ = is_stale.then(|| system::remove_all(&other.path()));
            }
        }
    }
}

fn run_folders(pool: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(pool).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.filter(|path| ![OWNER_FILE, CACHE_FOLDER, MOUNTS_FOLDER].iter().any(|kept| path.ends_with(kept)))
}

fn remove_run_folders(pool: &Path) {
    run_folders(pool).for_each(|folder| _ = system::remove_all(&folder));
}

fn short_hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..10].to_owned()
}
