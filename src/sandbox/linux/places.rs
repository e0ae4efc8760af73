//! Finds the places outside the repository that the user can write to, each of which gets an overlay.
//!
//! One overlay of `/` would be simpler, but a user namespace may not overlay a folder that has mounts below it,
//! and cannot copy up another user's folders.

use std::collections::{BTreeSet, VecDeque};
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::Access;
use rustix::process::geteuid;

/// The kernel's own folders, which stay as they are.
pub const KERNEL_FOLDERS: [&str; 3] = ["/dev", "/proc", "/sys"];
/// The search goes as deep as `/var/log/app`.
const MAX_DEPTH: usize = 3;
const MAX_PLACES: usize = 48;
/// Other kinds of file system may be slow to search, or be mounted by the search itself.
const LOCAL_FILE_SYSTEMS: &[&str] = &["bcachefs", "btrfs", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"];

/// The places outside the repository that the user can write to.
#[derive(Default)]
pub struct WritablePlaces {
    /// The folders to overlay, each before those below it.
    pub folders: BTreeSet<PathBuf>,
    /// The servers' sockets in those folders. No connection passes through an overlay, so each is mounted over it.
    pub sockets: BTreeSet<PathBuf>,
}

impl WritablePlaces {
    /// Searches the local file systems for writable folders outside `root`.
    pub fn find(root: &Path) -> Self {
        let mounts = MountTable::read();
        let can_overlay =
            |folder: &Path| rustix::fs::access(folder, Access::WRITE_OK).is_ok() && !mounts.has_mount_below(folder);
        let mut folders = BTreeSet::new();
        let mut unread = VecDeque::from([(PathBuf::from("/"), 0)]);
        while let Some((folder, depth)) = unread.pop_front().filter(|_| folders.len() < MAX_PLACES) {
            if KERNEL_FOLDERS.iter().any(|it| folder == Path::new(it)) || !mounts.is_local(&folder) {
                continue;
            }
            if depth > 0 && can_overlay(&folder) {
                folders.insert(folder);
            } else if depth < MAX_DEPTH {
                let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
                let below = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
                unread.extend(below.map(|entry| (entry.path(), depth + 1)));
            }
        }
        // These may lie deeper, on a network, or below a folder of another user's.
        let user = geteuid();
        for needed in needed_folders().chain(root.parent().map(Path::to_owned)) {
            let is_own = |folder: &&Path| user.is_root() || folder.metadata().is_ok_and(|it| it.uid() == user.as_raw());
            let top = needed.ancestors().take_while(|it| is_own(it) && can_overlay(it)).last().map(Path::to_owned);
            folders.extend(top.filter(|top| top.parent().is_some_and(|parent| !folders.contains(parent))));
        }
        folders.retain(|folder| !folder.starts_with(root));
        let mut sockets = listening_sockets();
        sockets.retain(|socket| !socket.starts_with(root) && folders.iter().any(|folder| socket.starts_with(folder)));
        Self { folders, sockets }
    }
}

/// Returns the folders outside the repository that the overlay level cannot do without.
pub fn needed_folders() -> impl Iterator<Item = PathBuf> {
    let folders = std::env::home_dir().into_iter().chain(["/tmp".into()]).filter_map(|it| it.canonicalize().ok());
    folders.filter(|folder| folder.parent().is_some())
}

/// Returns the paths of the Unix sockets that servers have bound.
pub fn listening_sockets() -> BTreeSet<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let path_in = |line: &[u8]| Some(OsString::from_vec(line[line.iter().position(|&byte| byte == b'/')?..].to_vec()));
    let named: BTreeSet<OsString> = table.split(|&byte| byte == b'\n').filter_map(path_in).collect();
    let paths = named.into_iter().filter_map(|path| fs::canonicalize(path).ok());
    paths.filter(|path| path.metadata().is_ok_and(|it| it.file_type().is_socket())).collect()
}

/// Each mount point with its kind of file system, in the order of mounting.
pub struct MountTable(Vec<(PathBuf, String)>);

impl MountTable {
    /// Reads this process's mounts.
    pub fn read() -> Self {
        let table = String::from_utf8_lossy(&fs::read("/proc/self/mounts").unwrap_or_default()).into_owned();
        let mount = |line: &str| {
            let mut fields = line.split(' ').skip(1);
            let escapes = [(r"\040", " "), (r"\011", "\t"), (r"\012", "\n"), (r"\134", r"\")];
            let point = escapes.iter().fold(fields.next()?.to_owned(), |path, (escape, raw)| path.replace(escape, raw));
            Some((point.into(), fields.next()?.to_owned()))
        };
        Self(table.lines().filter_map(mount).collect())
    }

    /// Returns a mount point that lies strictly inside a folder, if there is one.
    pub fn mount_below(&self, folder: &Path) -> Option<&Path> {
        self.0.iter().map(|(point, _)| &**point).find(|point| *point != folder && point.starts_with(folder))
    }

    fn has_mount_below(&self, folder: &Path) -> bool {
        self.mount_below(folder).is_some()
    }

    fn is_local(&self, folder: &Path) -> bool {
        let mounted_here = self.0.iter().rfind(|(point, _)| point == folder);
        mounted_here.is_none_or(|(_, kind)| LOCAL_FILE_SYSTEMS.contains(&kind.as_str()))
    }
}
