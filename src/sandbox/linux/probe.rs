//! Finds out whether the overlay level works here. A second process tries it, since no process can leave a namespace.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use super::mounts;
use super::places::{MountTable, needed_folders};
use crate::sandbox::pool::SandboxPool;
use crate::system;

const PROBE_ARGUMENT: &str = "--probe-overlay";

/// Returns an error that says why the overlay level does not work for this repository, if it does not.
pub fn check_overlay(root: &Path) -> Result<()> {
    let table = MountTable::read();
    for folder in needed_folders().chain([root.to_owned()]) {
        if let Some(point) = table.mount_below(&folder) {
            bail!("an overlay of {} would hide what is mounted at {}", folder.display(), point.display());
        }
    }
    let folder = tempfile::Builder::new().prefix("probe-").tempdir_in(SandboxPool::parent(root)?)?;
    let probed = system::run_self(&[PROBE_ARGUMENT.as_ref(), root.as_ref(), folder.path().as_ref()]);
    system::remove_all(&folder.keep())?;
    probed
}

/// Tries the overlay level if this process was started for that, and returns its exit code.
pub fn serve_probe_if_asked() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    arguments.next().filter(|first| first == PROBE_ARGUMENT)?;
    let (root, folder) = arguments.next().zip(arguments.next())?;
    Some(match probe(root.as_ref(), folder.as_ref()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stdout(), "{error:#}");
            ExitCode::FAILURE
        }
    })
}

/// Does once what sandboxes will do, with `folder` for storage.
fn probe(root: &Path, folder: &Path) -> Result<()> {
    let owner = || fs::metadata(root).map(|metadata| (metadata.uid(), metadata.gid()));
    let real_owner = owner()?;
    mounts::enter_namespace()?;
    ensure!(owner()? == real_owner, "the repository belongs to another user or group");

    let (memory, view) = (folder.join("memory"), folder.join("view"));
    mounts::mount_memory(&memory).context("cannot mount a file system in memory")?;
    let overlay = || -> io::Result<()> {
        fs::create_dir(memory.join("replaced"))?;
        mounts::whiteout(&memory.join("hidden"))?;
        mounts::mount_overlay(&[&memory, root], Some(&folder.join("first")), &view)?;
        fs::remove_dir_all(view.join("replaced"))?;
        fs::create_dir(view.join("replaced"))?;
        mounts::drop_cached_lookups(&view)?;
        // The overlay of the temporary folder has its own storage below it.
        mounts::mount_overlay(&[folder], Some(&folder.join("second")), &memory.join("view"))?;
        mounts::unshare_for_thread()?;
        mounts::make_all_read_only()
    };
    overlay().with_context(|| format!("cannot mount an overlay that is stored in {}", std::env::temp_dir().display()))
}
