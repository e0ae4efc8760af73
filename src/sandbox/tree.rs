//! A listing of the user's tree: what each entry is, and whether git ignores it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, DirEntry};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use super::conventions::{Conventions, ToolFolder};
use crate::system::{self, FileStamp};

/// One entry of the tree.
#[derive(Clone, Debug)]
pub(super) struct ListingNode {
    pub kind: ListingKind,
    pub is_ignored: bool,
    /// Whether the snapshot holds a copy of it. If not, sandboxes read it from the user's tree.
    pub is_copied: bool,
    /// The disk space that the snapshot's copies in and below it take.
    pub copied_bytes: u64,
}

/// What an entry of the tree is.
#[derive(Clone, Debug)]
pub(super) enum ListingKind {
    Folder(BTreeMap<OsString, ListingNode>),
    File {
        bytes: u64,
        stamp: FileStamp,
    },
    /// A symbolic link. Its target is relative if it lies in the tree, and absolute if not.
    Link(PathBuf),
    /// A file whose content polymut supplies.
    Supplied(Arc<[u8]>),
    /// A folder of installed software, whose entries are not listed.
    Installed,
    /// An entry that sandboxes do not have.
    Hidden,
}

impl From<ListingKind> for ListingNode {
    fn from(kind: ListingKind) -> Self {
        Self { kind, is_ignored: false, is_copied: false, copied_bytes: 0 }
    }
}

impl ListingNode {
    /// Returns a folder's entries with their names. Any other node has none.
    pub fn children(&self) -> impl Iterator<Item = (&OsString, &ListingNode)> {
        let children = if let ListingKind::Folder(children) = &self.kind { Some(children) } else { None };
        children.into_iter().flatten()
    }

    /// Returns the nodes on the way to a relative path, as far as they exist.
    pub fn along<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a ListingNode> {
        let mut names = path.iter();
        std::iter::successors(Some(self), move |node| match &node.kind {
            ListingKind::Folder(children) => children.get(names.next()?),
            _ => None,
        })
    }

    /// Returns the node at a relative path.
    pub fn get<'a>(&'a self, path: &'a Path) -> Option<&'a ListingNode> {
        self.along(path).nth(path.iter().count())
    }

    /// Puts an entry at a relative path, with the folders above it. Does nothing if one of those is no folder.
    pub fn insert(&mut self, path: &Path, kind: ListingKind) {
        let mut node = self;
        for name in path {
            let ListingKind::Folder(children) = &mut node.kind else { return };
            node = children.entry(name.to_owned()).or_insert_with(|| ListingKind::Folder(BTreeMap::new()).into());
        }
        node.kind = kind;
    }

    /// Calls `visit` with each node below this one and its path. A folder is entered if `visit` returns true.
    pub fn walk<'a>(&'a self, path: &Path, visit: &mut impl FnMut(&Path, &'a ListingNode) -> bool) {
        for (name, child) in self.children() {
            let path = path.join(name);
            if visit(&path, child) {
                child.walk(&path, visit);
            }
        }
    }
}

/// Lists the user's tree.
pub(super) struct TreeLister<'a> {
    pub root: &'a Path,
    pub conventions: &'a dyn Conventions,
    /// Whether the entry at this full path is polymut's own output.
    pub is_output: &'a (dyn Fn(&Path) -> bool + Sync),
}

/// What holds for all entries of one folder.
#[derive(Clone, Default)]
struct FolderContext {
    /// The ignore files in force, the innermost last.
    rules: Vec<Arc<Gitignore>>,
    is_ignored: bool,
    holds_packages: bool,
}

impl TreeLister<'_> {
    /// Lists the whole tree. Each `.git` is listed as [`ListingKind::Installed`].
    pub fn list(&self) -> io::Result<ListingNode> {
        let mut excluded = GitignoreBuilder::new(self.root);
        if let Ok((_, shared)) = system::git_folders(&self.root.join(".git")) {
            excluded.add(shared.join("info/exclude"));
        }
        let rules = [GitignoreBuilder::new(self.root).build_global().0].into_iter().chain(excluded.build().ok());
        let context = FolderContext { rules: rules.map(Arc::new).collect(), ..FolderContext::default() };
        Ok(self.folder(self.root, context)?.into())
    }

    fn folder(&self, folder: &Path, mut context: FolderContext) -> io::Result<ListingKind> {
        let entries: Vec<DirEntry> = match fs::read_dir(folder) {
            // The tests could not read it either.
            Err(error) if is_gone_or_private(&error) => Vec::new(),
            entries => entries?.collect::<io::Result<_>>()?,
        };
        if let Some(rules) = entries.iter().find(|entry| entry.file_name() == ".gitignore") {
            context.rules.push(Arc::new(Gitignore::new(rules.path()).0));
        }
        let child = |entry: &DirEntry| match self.node(entry, &context) {
            Err(error) if is_gone_or_private(&error) => None,
            node => Some(node.map(|node| (entry.file_name(), node))),
        };
        Ok(ListingKind::Folder(entries.par_iter().filter_map(child).collect::<io::Result<_>>()?))
    }

    fn node(&self, entry: &DirEntry, around: &FolderContext) -> io::Result<ListingNode> {
        let (name, file_type, path) = (entry.file_name(), entry.file_type()?, entry.path());
        let mut matches = around.rules.iter().rev().map(|rules| rules.matched(&path, file_type.is_dir()));
        let is_ignored = around.is_ignored || matches.find(|it| !it.is_none()).is_some_and(|it| it.is_ignore());
        let is_folder = file_type.is_dir() || file_type.is_symlink() && path.is_dir();
        let class = is_folder.then(|| self.conventions.folder(&path)).flatten();
        let groups_packages = around.holds_packages && (name == ".bin" || name.as_encoded_bytes().starts_with(b"@"));
        let kind = match class {
            _ if name == ".polymut" || (self.is_output)(&path) => ListingKind::Hidden,
            _ if name == ".git" => ListingKind::Installed,
            Some(ToolFolder::Scratch) => ListingKind::Hidden,
            _ if file_type.is_symlink() => ListingKind::Link(self.retarget(&path)?),
            _ if file_type.is_file() => {
                let metadata = entry.metadata()?;
                ListingKind::File { bytes: metadata.len(), stamp: system::stamp(&metadata) }
            }
            _ if !is_folder => ListingKind::Hidden,
            Some(ToolFolder::Installed) => ListingKind::Installed,
            None if around.holds_packages && !groups_packages => ListingKind::Installed,
            None | Some(ToolFolder::Packages) => {
                let holds_packages = class.is_some() || groups_packages;
                self.folder(&path, FolderContext { rules: around.rules.clone(), is_ignored, holds_packages })?
            }
        };
        Ok(ListingNode { is_ignored, ..kind.into() })
    }

    /// Where the copy of a link points: into the copy if the link stays in the root, else to the same place.
    fn retarget(&self, link: &Path) -> io::Result<PathBuf> {
        let folder = link.parent().unwrap_or(self.root);
        let target = link_target(link)?;
        let Ok(inside) = target.strip_prefix(self.root) else { return Ok(target) };
        let path_and_parents =
            folder.strip_prefix(self.root).unwrap_or(folder).components().map(|_| Component::ParentDir);
        let relative: PathBuf = path_and_parents.chain(inside.components()).collect();
        Ok(if relative.as_os_str().is_empty() { ".".into() } else { relative })
    }
}

/// Returns the absolute path that a link leads to, with the links among its folders resolved.
pub(super) fn link_target(link: &Path) -> io::Result<PathBuf> {
    let target = link.with_file_name("").join(fs::read_link(link)?);
    let resolved = |folder: &Path| Some(dunce::canonicalize(folder).ok()?.join(target.strip_prefix(folder).ok()?));
    let folders = target.ancestors().skip(usize::from(target.file_name().is_some()));
    Ok(folders.into_iter().find_map(resolved).unwrap_or_else(|| target.clone()).components().collect())
}

/// Returns whether an error means that a file has vanished, as an editor's temporary file may, or is not readable.
pub(super) fn is_gone_or_private(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied)
}

/// Returns whether a file has the usual name for an application's secrets.
pub(super) fn is_dotenv(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".env"))
}
