//! A copy of the user's tree in which tests may do anything, and which can be put back as it was.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::mirror::{Entry, Folder, Layout};
use super::os;
use super::os::WriteWatch;

/// Says which folders are not simply copied. It is asked with a full path, in the user's tree or in a sandbox.
pub type FolderRule = &'static (dyn Fn(&Path) -> Option<Folder> + Sync);

pub struct Sandbox {
    root: PathBuf,
    home: PathBuf,
    tree: PathBuf,
    rule: FolderRule,
    /// What the tree must hold.
    layout: Layout,
    /// The entries of the user's tree that a written file hides.
    hidden: BTreeMap<PathBuf, Option<Entry>>,
    memory: Memory,
    watch: WriteWatch,
}

/// What lets the next run reuse this sandbox without touching unchanged files, and so without rebuilding.
#[derive(Default, Serialize, Deserialize)]
struct Memory {
    /// For each file, the stamps of its original and of its copy when they were last known to be equal.
    copied: BTreeMap<PathBuf, [[i64; 4]; 2]>,
    /// What a build made among the sources.
    built: BTreeSet<PathBuf>,
}

const MEMORY_FILE: &str = "memory-1.json";

impl Sandbox {
    /// Makes the sandbox in `home`, or brings the one that is there up to date. Its files come from `root`.
    pub(super) fn open(root: &Path, layout: Layout, home: &Path, rule: FolderRule) -> Result<Self> {
        // Some tests know their folder's name, and some tools cannot quote a path.
        let name = root.file_name().unwrap_or("root".as_ref()).to_string_lossy();
        let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric() && !"-_".contains(letter), "_");
        let remembered = fs::read(home.join(MEMORY_FILE)).unwrap_or_default();
        let mut sandbox = Self {
            root: root.to_owned(),
            home: home.to_owned(),
            tree: home.join("copy").join(name),
            rule,
            layout,
            hidden: BTreeMap::new(),
            memory: serde_json::from_slice(&remembered).unwrap_or_default(),
            watch: WriteWatch::new(),
        };
        fs::create_dir_all(sandbox.scratch())?;
        sandbox.empty_temporary()?;
        sandbox.put_in_order()?;
        Ok(sandbox)
    }

    /// The copy of the root.
    pub fn tree(&self) -> &Path {
        &self.tree
    }

    /// A folder outside the copy for a language's own files. It is kept from run to run.
    pub fn scratch(&self) -> PathBuf {
        self.home.join("scratch")
    }

    /// The tests' temporary folder.
    pub fn temporary(&self) -> PathBuf {
        self.home.join("tmp")
    }

    pub fn empty_temporary(&self) -> Result<()> {
        let folder = self.temporary();
        // Most trials leave it as it was, and making it anew can cost a tenth of a quick one.
        let is_open = fs::symlink_metadata(&folder).is_ok_and(|it| it.is_dir() && !it.permissions().readonly());
        if is_open && fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_none()) {
            return Ok(());
        }
        remove(&folder)?;
        Ok(fs::create_dir_all(folder)?)
    }

    /// Puts a file into the copy, where it stays until [`Self::restore`]. An equal file is not touched.
    pub fn write(&mut self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let path = path.as_ref();
        let folders: Vec<&Path> = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()).collect();
        for folder in folders.into_iter().rev() {
            match self.layout.get(folder) {
                None => {
                    self.layout.insert(folder.to_owned(), Entry::Folder);
                    self.place(folder)?;
                }
                Some(Entry::Folder) => {}
                // Writing through it could change the user's tree.
                Some(_) => anyhow::bail!("cannot write {}, since {} is a link", path.display(), folder.display()),
            }
        }
        let before = self.layout.insert(path.to_owned(), Entry::Written(content.as_ref().into()));
        self.hidden.entry(path.to_owned()).or_insert(before);
        self.place(path)
    }

    /// Undoes every [`Self::write`] of this file. It gets a new time, since build tools go by that.
    pub fn restore(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        match self.hidden.remove(path) {
            Some(Some(original)) => {
                self.layout.insert(path.to_owned(), original);
                self.place(path)
            }
            Some(None) => {
                self.layout.remove(path);
                Ok(remove(&self.tree.join(path))?)
            }
            None => Ok(()),
        }
    }

    /// Keeps what a build has just made among the sources, which a later build may not make again.
    pub fn keep_built_files(&mut self) -> Result<()> {
        let strays = self.strays()?;
        self.memory.built.extend(strays);
        Ok(())
    }

    /// Undoes whatever tests wrote, changed or deleted. It costs next to nothing when they did not.
    pub fn tidy(&mut self) -> Result<()> {
        if self.watch.take_writes() { self.put_in_order() } else { Ok(()) }
    }

    fn put_in_order(&mut self) -> Result<()> {
        fs::create_dir_all(&self.tree)?;
        self.watch.add(&self.tree);
        for path in self.layout.keys().cloned().collect::<Vec<_>>() {
            self.place(&path)?;
        }
        for stray in self.strays()?.difference(&self.memory.built) {
            remove(&self.tree.join(stray))?;
        }
        self.watch.take_writes();
        Ok(())
    }

    /// What is in the copy but neither in the layout nor a tool's scratch folder.
    fn strays(&self) -> Result<BTreeSet<PathBuf>> {
        let folders = self.layout.iter().filter(|(_, entry)| matches!(entry, Entry::Folder));
        let mut strays = BTreeSet::new();
        for folder in folders.map(|(path, _)| path.as_path()).chain([Path::new("")]) {
            for entry in fs::read_dir(self.tree.join(folder))? {
                let entry = entry?;
                let path = folder.join(entry.file_name());
                let is_scratch = || entry.path().is_dir() && (self.rule)(&entry.path()) == Some(Folder::Scratch);
                if !self.layout.contains_key(&path) && !is_scratch() {
                    strays.insert(path);
                }
            }
        }
        Ok(strays)
    }

    fn place(&mut self, path: &Path) -> Result<()> {
        self.try_to_place(path).with_context(|| format!("cannot write {}", self.tree.join(path).display()))
    }

    fn try_to_place(&mut self, path: &Path) -> io::Result<()> {
        let copy = self.tree.join(path);
        let present = fs::symlink_metadata(&copy).ok();
        match &self.layout[path] {
            Entry::Folder => {
                if !present.is_some_and(|present| present.is_dir()) {
                    remove(&copy)?;
                    fs::create_dir(&copy)?;
                }
                self.watch.add(&copy);
            }
            Entry::Link(target) => {
                if fs::read_link(&copy).ok().as_ref() != Some(target) {
                    remove(&copy)?;
                    os::symlink(target, &copy, self.root.join(path).is_dir())?;
                }
            }
            Entry::Written(content) => {
                if !present.is_some_and(|present| present.is_file()) || *fs::read(&copy)? != **content {
                    remove(&copy)?;
                    fs::write(&copy, content)?;
                    if let Ok(original) = fs::metadata(self.root.join(path)) {
                        fs::set_permissions(&copy, original.permissions())?;
                    }
                    mark_as_new(&copy)?;
                }
            }
            Entry::Copy => {
                let original = self.root.join(path);
                // An editor's temporary file may be gone by now.
                let Ok(original_stamp) = fs::metadata(&original).map(|original| os::stamp(&original)) else {
                    return Ok(());
                };
                let stamps = present.map(|present| [original_stamp, os::stamp(&present)]);
                if stamps.is_none() || stamps.as_ref() != self.memory.copied.get(path) {
                    remove(&copy)?;
                    match fs::copy(&original, &copy) {
                        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Ok(()),
                        copied => copied?,
                    };
                    mark_as_new(&copy)?;
                    self.memory.copied.insert(path.to_owned(), [original_stamp, os::stamp(&fs::metadata(&copy)?)]);
                }
            }
        }
        Ok(())
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // Without it the next run only copies more.
        if let Ok(memory) = serde_json::to_vec(&self.memory) {
            let _ = fs::write(self.home.join(MEMORY_FILE), memory);
        }
    }
}

/// The kernel's own clock for files is coarse, so a file written just after a build could seem no newer than it.
fn mark_as_new(file: &Path) -> io::Result<()> {
    filetime::set_file_mtime(file, SystemTime::now().into())
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(present) if present.is_dir() => fs::remove_dir_all(path),
        // On Windows, a link to a folder is removed as a folder.
        Ok(_) => fs::remove_file(path).or_else(|error| fs::remove_dir(path).map_err(|_| error)),
        Err(_) => Ok(()),
    }
}
