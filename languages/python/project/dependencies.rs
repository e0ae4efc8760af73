//! Which of the repository's packages depend on which others, by what their manifests declare.

use std::collections::BTreeSet;

use super::distribution::PythonDistribution;
use crate::adapter::FileListing;
use crate::model::{is_inside, path_and_parents};

/// The packages that the repository's manifests describe.
pub struct PythonDependencies<'a> {
    /// They are sorted by their folders.
    pub distributions: Vec<PythonDistribution<'a>>,
}

impl<'a> PythonDependencies<'a> {
    /// Reads the manifests in these folders.
    pub fn read(listing: &FileListing, folders: &BTreeSet<&'a str>) -> Self {
        Self { distributions: folders.iter().map(|folder| PythonDistribution::of(listing, folder)).collect() }
    }

    /// Returns the folder of the innermost package that holds a path.
    pub fn home_of(&self, path: &str) -> Option<&'a str> {
        let place = path_and_parents(path)
            .find_map(|above| self.distributions.binary_search_by_key(&above, |it| it.folder).ok());
        place.map(|place| self.distributions[place].folder)
    }

    /// Returns the folders of these packages and of all that they require, directly or not.
    pub fn required_by(&self, mut folders: BTreeSet<&'a str>) -> BTreeSet<&'a str> {
        let mut unvisited = Vec::from_iter(folders.iter().copied());
        while let Some(folder) = unvisited.pop() {
            for own in self.distributions.iter().filter(|it| it.folder == folder) {
                let is_named = |other: &&PythonDistribution| other.name.iter().any(|it| own.requirements.contains(it));
                let named = self.distributions.iter().filter(is_named).map(|other| other.folder);
                // Any path lies in a package above, which says nothing.
                let by_path = own
                    .required_paths
                    .iter()
                    .filter_map(|path| self.home_of(path).filter(|home| home == path || !is_inside(folder, home)));
                unvisited.extend(named.chain(by_path).filter(|other| folders.insert(other)));
            }
        }
        folders
    }

    /// Returns whether the package in a folder, or one above it, requires the package with this name.
    pub fn is_required_in(&self, folder: &str, name: &str) -> bool {
        let is_it = |other: &String| other.strip_prefix(name).is_some_and(|it| it.is_empty() || it.starts_with('-'));
        self.distributions.iter().any(|it| is_inside(folder, it.folder) && it.requirements.iter().any(is_it))
    }
}
