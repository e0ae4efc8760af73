//! The backend of the overlay level: copy-on-write mounts over the repository and the user's other writable places.
//!
//! Each overlay is mounted in polymut's namespace, at a path of its own. The sandbox's processes get a namespace in
//! which each also covers its original, and all else is read-only.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};

use super::mounts;
use super::observer::AccessObserver;
use super::places::KERNEL_FOLDERS;
use crate::sandbox::backend::{Interference, SandboxBackend, SandboxRequest, tree_name};
use crate::sandbox::snapshot::Snapshot;
use crate::sandbox::tracker::{mark_as_new, stamp_of};
use crate::system::{self, Command, FileStamp, Launcher};

struct OverlayBackend {
    home: PathBuf,
    /// The overlays, with that of the repository first.
    overlays: Vec<OverlayMount>,
    launcher: Launcher,
    /// The real download caches, which cover the overlays until mutants are admitted.
    caches: BTreeSet<PathBuf>,
    /// The files that were put back by copying, with the stamps of those copies.
    restored: Mutex<HashMap<PathBuf, Option<FileStamp>>>,
}

struct OverlayMount {
    /// Where it is mounted in polymut's namespace.
    view: PathBuf,
    /// The folder that takes what is written.
    upper: PathBuf,
    /// A folder that holds what the overlay starts with.
    lower: PathBuf,
}

/// A mount in the namespace of a sandbox's processes.
struct BindMount {
    source: PathBuf,
    target: PathBuf,
    is_read_only: bool,
}

/// Mounts a new sandbox's overlays, with their storage in `home`, and sets up its mount namespace.
pub fn open_overlay(snapshot: &Snapshot, request: &SandboxRequest, home: &Path) -> Result<Arc<dyn SandboxBackend>> {
    let (isolation, places) = (&snapshot.isolation, &snapshot.isolation.platform.places);
    let (root, views) = (&isolation.root, isolation.new_folder_in(&isolation.pool.mounts_folder())?);
    let mount = |layers: &[&Path], lower: &Path, view: PathBuf| -> io::Result<OverlayMount> {
        let storage = isolation.new_folder_in(&home.join("layers"))?;
        mounts::mount_overlay(layers, Some(&storage), &view)?;
        Ok(OverlayMount { view, upper: storage.join("upper"), lower: lower.to_owned() })
    };
    let tree = views.join("copy").join(tree_name(root));
    let mut overlays =
        vec![mount(&[&snapshot.copies, root], snapshot.tree(), tree.clone()).context("cannot mount an overlay")?];
    // A place that cannot be overlaid stays read-only.
    let outside = places.folders.iter().enumerate();
    overlays.extend(outside.flat_map(|(number, place)| mount(&[place], place, views.join(number.to_string()))));

    let bind = |source: &Path, target: &Path| BindMount {
        source: source.to_owned(),
        target: target.to_owned(),
        is_read_only: false,
    };
    let as_it_is = |path: &Path| bind(path, path);
    let caches = isolation.caches_for(request);
    // Later mounts cover earlier ones.
    let mut binds: Vec<BindMount> =
        KERNEL_FOLDERS.iter().map(Path::new).filter(|it| it.exists()).map(as_it_is).collect();
    binds.extend(overlays[1..].iter().map(|overlay| bind(&overlay.view, &overlay.lower)));
    binds.extend(
        places.sockets.iter().filter(|socket| socket.exists()).chain(&isolation.writable).map(|it| as_it_is(it)),
    );
    binds.extend(caches.iter().map(|cache| as_it_is(cache)));
    binds.push(BindMount { is_read_only: true, ..as_it_is(isolation.pool.folder()) });
    binds.extend([as_it_is(&home.join("scratch")), as_it_is(&home.join("tmp")), as_it_is(&tree), bind(&tree, root)]);

    let launcher = Launcher::start()?;
    launcher.call(move || confine_thread(&binds)).context("cannot set up a mount namespace")?;
    Ok(Arc::new(OverlayBackend { home: home.to_owned(), overlays, launcher, caches, restored: Mutex::default() }))
}

/// Gives the calling thread a namespace in which only these mounts are writable.
fn confine_thread(binds: &[BindMount]) -> io::Result<()> {
    mounts::unshare_for_thread()?;
    // All sources are copied before any is covered, and the writable ones before they are made read-only.
    let copy_all = |is_read_only: bool| -> io::Result<Vec<_>> {
        let copy = |bind: &BindMount| (bind.is_read_only == is_read_only).then(|| mounts::detached_copy(&bind.source));
        binds.iter().map(|bind| copy(bind).transpose()).collect()
    };
    let writable = copy_all(false)?;
    mounts::make_all_read_only()?;
    let copies = writable.into_iter().zip(copy_all(true)?).filter_map(|(writable, read_only)| writable.or(read_only));
    copies.zip(binds).try_for_each(|(copy, bind)| mounts::attach(copy, &bind.target))
}

impl OverlayBackend {
    /// The overlay that holds `path`, and the path's counterparts in its upper and its lower folder.
    fn locate(&self, path: &Path) -> (&OverlayMount, PathBuf, PathBuf) {
        let mut overlays = self.overlays.iter().filter_map(|it| Some((it, path.strip_prefix(&it.view).ok()?)));
        let (overlay, inside) = overlays.next().expect("only paths in an overlay are tracked");
        (overlay, overlay.upper.join(inside), overlay.lower.join(inside))
    }
}

impl SandboxBackend for OverlayBackend {
    fn tree(&self) -> &Path {
        &self.overlays[0].view
    }

    fn roots(&self) -> Vec<PathBuf> {
        self.overlays.iter().map(|overlay| overlay.view.clone()).collect()
    }

    fn storage_of(&self, path: &Path) -> PathBuf {
        self.locate(path).1
    }

    fn stored_entries(&self, _folder: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    fn is_original(&self, path: &Path) -> bool {
        let (_, upper, lower) = self.locate(path);
        match upper.symlink_metadata() {
            Err(_) => true,
            Ok(stored) if stored.is_dir() => {
                merged_folder(&upper, &lower).is_some_and(|original| original.permissions() == stored.permissions())
            }
            Ok(stored) => self.restored.lock().unwrap().get(path) == Some(&Some(system::stamp(&stored))),
        }
    }

    fn restore(&self, path: &Path) -> io::Result<()> {
        let (overlay, upper, lower) = self.locate(path);
        if let Some(original) = merged_folder(&upper, &lower) {
            return fs::set_permissions(path, original.permissions());
        }
        let was_deleted = is_whiteout(&upper);
        system::remove_all(path)?;
        let original = lower.symlink_metadata().ok();
        // A deleted folder may hold any amount of data, so it is uncovered and not copied.
        if is_whiteout(&upper) && original.as_ref().is_none_or(|it| was_deleted || !it.is_file()) {
            fs::remove_file(&upper)?;
            mounts::drop_cached_lookups(&overlay.view)?;
        }
        // The overlay may still show a changed file that a process holds open.
        let size_and_time = |file: Metadata| (file.len(), file.modified().ok());
        if let Some(original) = original.filter(Metadata::is_file)
            && path.symlink_metadata().ok().map(size_and_time) != Some(size_and_time(original))
        {
            system::remove_all(path)?;
            fs::copy(&lower, path)?;
            mark_as_new(path)?;
            self.restored.lock().unwrap().insert(path.to_owned(), stamp_of(&upper));
        }
        Ok(())
    }

    fn command(&self, program: &OsStr) -> Command {
        Command::new(program, Some(self.launcher.clone()))
    }

    fn observe(&self) -> Result<AccessObserver> {
        Ok(self.launcher.call(AccessObserver::start)?)
    }

    fn original_of(&self, _counterpart: &Path) -> Option<PathBuf> {
        None
    }

    fn counterpart(&self, _original: &Path) -> Option<PathBuf> {
        None
    }

    fn add_environment(&self, _environment: &Path) -> io::Result<()> {
        Ok(())
    }

    fn restrict_for_mutants(&self) -> io::Result<()> {
        let caches = self.caches.clone();
        self.launcher.call(move || caches.iter().rev().try_for_each(|cache| mounts::unmount(cache)))
    }

    fn remove_outside_files(&self) {}

    fn take_interference(&self) -> Option<Interference> {
        None
    }
}

impl Drop for OverlayBackend {
    fn drop(&mut self) {
        // What is left goes with the namespace and the run's folder.
        self.overlays.iter().for_each(|overlay| _ = mounts::unmount(&overlay.view));
        let _ = system::remove_all(&self.home);
    }
}

/// The lower folder's metadata, if `upper` is a folder through which its entries show.
fn merged_folder(upper: &Path, lower: &Path) -> Option<Metadata> {
    let is_merged = upper.symlink_metadata().is_ok_and(|it| it.is_dir()) && !mounts::is_opaque(upper);
    lower.symlink_metadata().ok().filter(|original| is_merged && original.is_dir())
}

fn is_whiteout(upper: &Path) -> bool {
    upper.symlink_metadata().is_ok_and(|stored| stored.file_type().is_char_device())
}
