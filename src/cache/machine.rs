//! Where a run took place, so that a path outside the repository can be found again after a move to another machine.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The two folders to which paths outside the repository are usually relative.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct MachinePaths {
    root: String,
    home: Option<String>,
}

impl MachinePaths {
    /// Returns the paths of this run.
    pub fn current(root: &Path) -> Self {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        Self { root: text(root), home: home_folder().as_deref().map(text) }
    }

    /// Returns whether a folder is the home folder or holds it.
    pub fn is_at_or_above_home(&self, folder: &Path) -> bool {
        self.home.as_ref().is_some_and(|home| Path::new(home).starts_with(folder))
    }

    /// Returns each place that a process might use `now`, where it used `path` on this machine. Nothing tells whether it
    /// spelled the path out, or built it from the repository's or the home folder's. A path in the home folder is taken
    /// to have moved with it, unless it `is_software`.
    pub fn places(&self, path: &Path, now: &Self, is_software: bool) -> Vec<PathBuf> {
        let moved = |from: &Path, to: &Path| {
            let below = path.strip_prefix(from).ok().filter(|_| from != to && from.parent().is_some())?;
            Some(to.components().chain(below.components()).collect::<PathBuf>())
        };
        let homes = self.home.as_ref().zip(now.home.as_ref());
        let with_home = homes.and_then(|(from, to)| moved(from.as_ref(), to.as_ref()));
        let mut above = Path::new(&self.root).ancestors().zip(Path::new(&now.root).ancestors());
        let with_root = above.find(|(from, _)| path.starts_with(from)).and_then(|(from, to)| moved(from, to));
        let own = (with_home.is_none() || is_software).then(|| path.to_owned());
        let mut places = Vec::from_iter([own, with_home, with_root].into_iter().flatten());
        places.dedup();
        places
    }
}

/// Returns the user's home folder, with no link in its path.
pub(super) fn home_folder() -> Option<PathBuf> {
    dunce::canonicalize(std::env::home_dir()?).ok()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_looked_for_where_it_was_and_beside_what_has_moved() {
        let machine = |root: &str, home: &str| MachinePaths { root: root.into(), home: Some(home.into()) };
        let (before, now) = (machine("/build/7/shop", "/home/ann"), machine("/ci/work/shop", "/home/bob"));
        let places = |path: &str, is_software| before.places(path.as_ref(), &now, is_software);
        assert_eq!(places("/usr/bin/jq", true), ["/usr/bin/jq"].map(PathBuf::from));
        assert_eq!(places("/build/7/rates", false), ["/build/7/rates", "/ci/work/rates"].map(PathBuf::from));
        assert_eq!(places("/home/ann/.shoprc", false), ["/home/bob/.shoprc"].map(PathBuf::from));
        assert_eq!(places("/home/ann/jdk/lib", true), ["/home/ann/jdk/lib", "/home/bob/jdk/lib"].map(PathBuf::from));
        assert_eq!(before.places("/home/ann/a".as_ref(), &before, false), ["/home/ann/a"].map(PathBuf::from));
    }
}
