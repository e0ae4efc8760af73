//! Namespaces and mounts. They exist only for this process and its children, and vanish with them.

use std::ffi::CString;
use std::fs;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;

use anyhow::{Context, Result};
use rustix::fs::{CWD, FileType, Mode, OFlags, XattrFlags};
use rustix::mount::{self, MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags};
use rustix::process::{getegid, geteuid};
use rustix::thread::{UnshareFlags, unshare_unsafe};

/// The attribute of a folder that hides the same folder in the layers below.
const OPAQUE: &str = "user.overlay.opaque";

/// Moves the process, which must have one thread, into a mount namespace of its own.
/// Without the privilege for that it gets a user namespace too, in which it stays the same user.
pub fn enter_namespace() -> Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    if unshare(UnshareFlags::NEWNS).is_err() {
        let enter = || -> io::Result<()> {
            unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)?;
            fs::write("/proc/self/setgroups", "deny")?;
            fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
            fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
        };
        enter().context("this system allows no user namespace")?;
    }
    mount::mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)
        .context("this system allows no mount")
}

/// Gives the calling thread alone a copy of the mount namespace.
pub fn unshare_for_thread() -> io::Result<()> {
    unshare(UnshareFlags::FS | UnshareFlags::NEWNS)
}

fn unshare(flags: UnshareFlags) -> io::Result<()> {
    // SAFETY: the table of file descriptors stays shared, which is all that other threads rely on.
    Ok(unsafe { unshare_unsafe(flags) }?)
}

/// Mounts an empty file system in memory.
pub fn mount_memory(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    Ok(mount::mount("polymut", folder, "tmpfs", MountFlags::empty(), c"mode=700")?)
}

/// Mounts an overlay of `layers`, the top one first. Its writes go to `upper` in `storage`; with none, it is read-only.
pub fn mount_overlay(layers: &[&Path], storage: Option<&Path>, view: &Path) -> io::Result<()> {
    // The options name each folder by a descriptor, since a path may hold a comma or a colon.
    let mut descriptors = Vec::new();
    let mut name = |folder: &Path| -> io::Result<String> {
        let descriptor = rustix::fs::open(folder, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        let name = format!("/proc/self/fd/{}", descriptor.as_raw_fd());
        descriptors.push(descriptor);
        Ok(name)
    };
    let lower = layers.iter().map(|layer| name(layer)).collect::<io::Result<Vec<_>>>()?;
    let mut options = format!("userxattr,lowerdir={}", lower.join(":"));
    if let Some(storage) = storage {
        let (upper, work) = (storage.join("upper"), storage.join("work"));
        [&upper, &work].into_iter().try_for_each(fs::create_dir_all)?;
        fs::set_permissions(&upper, fs::metadata(layers[0])?.permissions())?;
        // Nothing here needs to survive a crash, so `volatile` spares every sync.
        options += &format!(",upperdir={},workdir={},volatile", name(&upper)?, name(&work)?);
    }
    fs::create_dir_all(view)?;
    Ok(mount::mount("polymut", view, "overlay", MountFlags::empty(), &*CString::new(options)?)?)
}

/// Has an overlay forget the lookups that it has cached, so that it sees a change in its layers.
pub fn drop_cached_lookups(view: &Path) -> io::Result<()> {
    Ok(mount::mount_remount(view, MountFlags::empty(), "")?)
}

/// Unmounts a path as soon as it is no longer in use.
pub fn unmount(path: &Path) -> io::Result<()> {
    Ok(mount::unmount(path, UnmountFlags::DETACH)?)
}

/// Returns a copy of what is mounted at and below `path`, for [`attach`].
pub fn detached_copy(path: &Path) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC | OpenTreeFlags::AT_RECURSIVE;
    Ok(mount::open_tree(CWD, path, flags)?)
}

/// Mounts a [`detached_copy`] at `path`.
pub fn attach(copy: OwnedFd, path: &Path) -> io::Result<()> {
    Ok(mount::move_mount(copy, "", CWD, path, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?)
}

/// Makes every mount of the calling thread's namespace read-only.
pub fn make_all_read_only() -> io::Result<()> {
    let change = libc::mount_attr { attr_set: libc::MOUNT_ATTR_RDONLY, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let (root, size) = (c"/".as_ptr(), size_of_val(&change));
    // SAFETY: both pointers outlive the call, and `size` is that of the structure.
    let result =
        unsafe { libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, root, libc::AT_RECURSIVE, &change, size) };
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Makes the entry by which a layer hides the same path in the layers below.
pub fn whiteout(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::mknodat(CWD, path, FileType::CharacterDevice, Mode::empty(), 0)?)
}

/// Makes a folder in a layer hide the same folder in the layers below.
pub fn make_opaque(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::setxattr(folder, OPAQUE, b"y", XattrFlags::empty())?)
}

/// Returns whether a folder in a layer hides the same folder in the layers below.
pub fn is_opaque(folder: &Path) -> bool {
    let mut value = [0];
    rustix::fs::lgetxattr(folder, OPAQUE, &mut value).is_ok() && value == *b"y"
}
