//! Lays the snapshot's copies over the user's tree, and hides the files that the user adds during the run.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

use super::mounts;
use crate::sandbox::tree::{ListingKind, ListingNode};

/// Mounts the copies over the user's tree at `view`, read-only, and returns that path.
///
/// A folder whose entries are all copied is made opaque. Through any other, a new file of the user's would show,
/// so a thread hides each as it appears.
pub fn mount_snapshot(root: &Path, copies: &Path, listing: &Arc<ListingNode>, view: &Path) -> Result<PathBuf> {
    let mut merged = Vec::new();
    seal(listing, copies, Path::new(""), &mut merged);
    // Without a watch, only the user's new files show through.
    if let Ok(queue) = inotify::init(CreateFlags::CLOEXEC) {
        let watch =
            |folder: &PathBuf| inotify::add_watch(&queue, root.join(folder), WatchFlags::CREATE | WatchFlags::MOVED_TO);
        let folders: HashMap<i32, PathBuf> =
            merged.iter().filter_map(|it| Some((watch(it).ok()?, it.clone()))).collect();
        let (copies, listing) = (copies.to_owned(), listing.clone());
        let hide_if_new =
            move |path: PathBuf| _ = listing.get(&path).is_none().then(|| mounts::whiteout(&copies.join(&path)));
        // These came between the listing and the watch.
        for folder in &merged {
            let entries = root.join(folder).read_dir().into_iter().flatten().flatten();
            entries.for_each(|entry| hide_if_new(folder.join(entry.file_name())));
        }
        std::thread::spawn(move || {
            let mut buffer = [MaybeUninit::uninit(); 8192];
            let mut events = inotify::Reader::new(queue, &mut buffer);
            loop {
                match events.next() {
                    Ok(event) => {
                        let entry = folders.get(&event.wd()).zip(event.file_name());
                        entry.inspect(|(folder, name)| hide_if_new(folder.join(OsStr::from_bytes(name.to_bytes()))));
                    }
                    Err(rustix::io::Errno::INTR) => {}
                    Err(_) => return,
                }
            }
        });
    }
    mounts::mount_overlay(&[copies, root], None, view)?;
    Ok(view.to_owned())
}

/// Makes the folders opaque that need nothing from the user's tree, and collects the others in `merged`.
fn seal(folder: &ListingNode, copies: &Path, path: &Path, merged: &mut Vec<PathBuf>) {
    let is_top = path.as_os_str().is_empty();
    if !is_top && is_complete(folder) && mounts::make_opaque(&copies.join(path)).is_ok() {
        return remove_whiteouts(folder, &copies.join(path));
    }
    merged.push(path.to_owned());
    let copied_folders = folder.children().filter(|(_, it)| it.is_copied && matches!(it.kind, ListingKind::Folder(_)));
    copied_folders.for_each(|(name, child)| seal(child, copies, &path.join(name), merged));
}

fn is_complete(node: &ListingNode) -> bool {
    match node.kind {
        ListingKind::Installed => false,
        ListingKind::Hidden | ListingKind::Link(_) | ListingKind::Supplied(_) => true,
        ListingKind::File { .. } | ListingKind::Folder(_) => {
            node.is_copied && node.children().all(|(_, child)| is_complete(child))
        }
    }
}

/// An overlay would list the whiteouts in a folder that it does not merge.
fn remove_whiteouts(folder: &ListingNode, copy: &Path) {
    folder.walk(copy, &mut |path, node| {
        // One that is left is listed, but cannot be opened.
        let _ = matches!(node.kind, ListingKind::Hidden).then(|| std::fs::remove_file(path));
        true
    });
}
