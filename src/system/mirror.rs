//! Decides what a copy of the user's tree holds: which files are copied, linked or left out.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::{FolderRule, git};

/// A folder that is not simply copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folder {
    /// A tool's output or cache. It is left out, and what the tool puts there in the sandbox stays.
    Scratch,
    /// An installed environment. One link stands for it.
    Linked,
    /// Installed packages. Each is linked by itself, so that links between a workspace's members stay in the copy.
    Packages,
}

#[derive(Clone, Debug)]
pub(super) enum Entry {
    Folder,
    Copy,
    Link(PathBuf),
    /// Content of polymut's own.
    Written(Arc<[u8]>),
}

/// By relative path, so that a folder comes before what is in it.
pub(super) type Layout = BTreeMap<PathBuf, Entry>;

pub(super) fn layout(root: &Path, rule: FolderRule) -> io::Result<Layout> {
    let mut layout = Layout::new();
    let mut unread = vec![(PathBuf::new(), false)];
    while let Some((folder, holds_packages)) = unread.pop() {
        let entries = match fs::read_dir(root.join(&folder)) {
            // The tests could not read it either.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => continue,
            entries => entries?,
        };
        for entry in entries {
            let entry = entry?;
            let (name, kind, original) = (entry.file_name(), entry.file_type()?, entry.path());
            let path = folder.join(&name);
            if name == ".polymut" {
                continue;
            }
            if name == ".git" {
                // Where git itself could not read it, the tests do without it too.
                let entries = git::stand_in(&original).into_iter().flatten();
                layout.extend(entries.map(|(inner, entry)| (path.join(inner).components().collect(), entry)));
            } else if kind.is_symlink() {
                layout.insert(path.clone(), Entry::Link(retarget(root, &path)?));
            } else if kind.is_file() {
                layout.insert(path, Entry::Copy);
            } else if kind.is_dir() {
                let groups_packages = name == ".bin" || name.as_encoded_bytes().starts_with(b"@");
                let treatment = match rule(&original) {
                    None if holds_packages && groups_packages => Some(Folder::Packages),
                    None if holds_packages => Some(Folder::Linked),
                    ruled => ruled,
                };
                match treatment {
                    Some(Folder::Scratch) => {}
                    Some(Folder::Linked) => drop(layout.insert(path, Entry::Link(original))),
                    None | Some(Folder::Packages) => {
                        layout.insert(path.clone(), Entry::Folder);
                        unread.push((path, treatment.is_some()));
                    }
                }
            }
        }
    }
    Ok(layout)
}

/// Where the copy of a link points: into the copy if the link stays in the root, else to the same place.
fn retarget(root: &Path, link: &Path) -> io::Result<PathBuf> {
    let folder = link.parent().unwrap_or(Path::new(""));
    let target = fs::read_link(root.join(link))?;
    let mut resolved = PathBuf::new();
    for component in root.join(folder).join(&target).components() {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(component),
        }
    }
    Ok(match resolved.strip_prefix(root) {
        Ok(inside) => folder
            .components()
            .map(|_| Component::ParentDir)
            .chain(inside.components())
            .chain([Component::CurDir].into_iter().filter(|_| inside.as_os_str().is_empty()))
            .collect(),
        Err(_) => root.join(folder).join(target),
    })
}
