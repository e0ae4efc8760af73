//! Resolves the symbolic links in very many paths, which share most of their folders and need not exist.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::resolution::MAX_LINKS;

/// Where an absolute path leads, and the links on the way.
#[derive(Clone, Default)]
pub struct LinkedPath {
    pub path: PathBuf,
    pub links: Vec<PathBuf>,
}

/// The paths that have been resolved. It must be replaced when a link is made.
#[derive(Default)]
pub struct LinkCache(HashMap<OsString, LinkedPath>);

impl LinkCache {
    /// Resolves an absolute path, and the link at its end if it `follows_last`.
    pub fn resolve(&mut self, path: &Path, follows_last: bool) -> LinkedPath {
        let links_left = &mut { MAX_LINKS };
        if follows_last { self.follow(path, links_left) } else { self.locate(path, links_left) }
    }

    fn locate(&mut self, path: &Path, links_left: &mut usize) -> LinkedPath {
        let Some(folder) = path.parent() else { return LinkedPath { path: path.to_owned(), links: Vec::new() } };
        let mut located = self.follow(folder, links_left);
        match path.file_name() {
            Some(name) => located.path.push(name),
            None => _ = located.path.pop(),
        }
        located
    }

    fn follow(&mut self, path: &Path, links_left: &mut usize) -> LinkedPath {
        if let Some(known) = self.0.get(path.as_os_str()) {
            return known.clone();
        }
        let mut followed = self.locate(path, links_left);
        // The links in `/proc` lead elsewhere for each process.
        if *links_left > 0
            && !followed.path.starts_with("/proc")
            && let Ok(target) = fs::read_link(&followed.path)
        {
            *links_left -= 1;
            let end = self.follow(&followed.path.with_file_name("").join(target), links_left);
            followed.links.push(std::mem::replace(&mut followed.path, end.path));
            followed.links.extend(end.links);
        }
        self.0.insert(path.into(), followed.clone());
        followed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_link_on_the_way_is_reported_and_a_cycle_ends() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for (link, target) in [("current", "releases/2"), ("alias", "current/rates"), ("cycle", "cycle/cycle")] {
            std::os::unix::fs::symlink(target, root.join(link)).unwrap();
        }
        let mut cache = LinkCache::default();
        let followed = cache.resolve(&root.join("alias/../fees"), true);
        assert_eq!(followed.path, root.join("releases/2/fees"));
        assert_eq!(followed.links, [root.join("alias"), root.join("current")]);
        assert_eq!(cache.resolve(&root.join("alias"), false).path, root.join("alias"));
        assert!(cache.resolve(&root.join("cycle"), true).links.contains(&root.join("cycle")));
    }
}
