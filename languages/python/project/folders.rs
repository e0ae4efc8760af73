//! Finds the folders that are Python projects, and those from which their files are imported.

use std::collections::{BTreeMap, BTreeSet};

use super::conventions::{MANAGE_FILE, MANIFESTS, PythonConventions, TEST_FOLDERS, is_workspace};
use super::import_graph::PACKAGE_FILE;
use crate::adapter::FileListing;
use crate::model::{is_inside, join, name_of, parent, parent_folders, relative_to};

/// The repository's Python files, and the folders that give them structure.
pub struct PythonFileTree<'a> {
    listing: &'a FileListing,
    files: Vec<&'a str>,
    /// The folders that have a package file.
    pub packages: BTreeSet<&'a str>,
    /// The folders that have a manifest.
    pub manifests: BTreeSet<&'a str>,
}

impl<'a> PythonFileTree<'a> {
    /// Finds the Python files, packages and manifests in a listing.
    pub fn new(listing: &'a FileListing) -> Self {
        let packages: BTreeSet<&str> = listing.named(PACKAGE_FILE).map(parent).collect();
        let is_module = |file: &&str| file.ends_with("/setup.py") && packages.contains(parent(file));
        let manifests = MANIFESTS.iter().flat_map(|name| listing.named(name)).filter(|file| !is_module(file));
        let manifests = manifests.map(parent).collect();
        Self { listing, files: listing.with_extension(&["py"]).collect(), packages, manifests }
    }

    /// Returns the sorted files of each project, by its folder.
    pub fn projects(&self) -> BTreeMap<&'a str, Vec<&'a str>> {
        let mut folders = self.declared_projects();
        folders.extend(self.undeclared_projects(&folders));
        self.files_by_owner(&folders)
    }

    /// Returns whether a file of this project has the name or the place of one that only builds or documents it.
    pub fn is_auxiliary(&self, file: &'a str, project: &str) -> bool {
        let is_in_package = self.packages.contains(parent(file));
        PythonConventions::is_auxiliary(relative_to(file, self.home(file, project)), is_in_package)
            || self.is_in_sphinx_folder(file, project)
    }

    /// Returns whether a file lies in a project's Sphinx documentation, which may hold packages and manifests.
    fn is_in_sphinx_folder(&self, file: &str, project: &str) -> bool {
        let top = relative_to(file, project).split('/').next().filter(|top| ["docs", "doc"].contains(top));
        let has = |folder: &str, name: &str| self.listing.files.binary_search(&join(folder, name)).is_ok();
        let is_source =
            |folder: &String| has(folder, "conf.py") && (has(folder, "index.rst") || has(folder, "index.md"));
        top.map(|top| join(project, top)).is_some_and(|docs| [join(&docs, "source"), docs].iter().any(is_source))
    }

    /// Returns whether a file lies outside any package and any `src` folder.
    pub fn is_script(&self, file: &str) -> bool {
        !parent_folders(file).any(|folder| self.packages.contains(folder) || name_of(folder) == "src")
    }

    /// Returns the folder of the innermost manifest above a file of this project.
    fn home<'p>(&self, file: &'p str, project: &'p str) -> &'p str {
        nearest(file, &self.manifests).filter(|home| is_inside(home, project)).unwrap_or(project)
    }

    /// Returns the folders with a manifest, except those that an outer project tests or uses as test data.
    fn declared_projects(&self) -> BTreeSet<&'a str> {
        let tested = self.tested(&self.files_by_owner(&self.manifests));
        let joins = |folder: &str, outer: &str| {
            let is_test_data = relative_to(folder, outer).split('/').any(|name| TEST_FOLDERS.contains(&name));
            let conventions = PythonConventions::of(self.listing, outer);
            let is_collected = !tested.contains(folder) || conventions.collects_in(relative_to(folder, outer));
            let is_tested_as_one = (tested.contains(outer) || conventions.file.is_some()) && is_collected;
            is_test_data
                || tested.contains(outer) && !tested.contains(folder)
                || is_tested_as_one && is_workspace(self.listing, outer)
        };
        let stands_alone =
            |folder: &&str| !parent_folders(folder).any(|outer| self.manifests.contains(outer) && joins(folder, outer));
        self.manifests.iter().copied().filter(stands_alone).collect()
    }

    /// Returns the folders that have a test among their files, or whose settings collect doctests.
    pub fn tested(&self, owned: &BTreeMap<&'a str, Vec<&'a str>>) -> BTreeSet<&'a str> {
        let has_tests = |folder: &&str| {
            let conventions = PythonConventions::of(self.listing, folder);
            conventions.runs_doctests || owned[folder].iter().any(|file| conventions.is_test(file))
        };
        owned.keys().copied().filter(has_tests).collect()
    }

    /// Returns the projects that have tests and no manifest. Scripts without tests count only if there is little else.
    fn undeclared_projects(&self, declared: &BTreeSet<&'a str>) -> BTreeSet<&'a str> {
        let conventions = PythonConventions::default();
        let loose: Vec<&str> = self.files.iter().copied().filter(|file| nearest(file, declared).is_none()).collect();
        let tests = loose.iter().filter(|file| conventions.is_test(file));
        let homes: BTreeSet<&str> = tests.map(|test| self.working_folder_of(test)).collect();
        if homes.is_empty() && declared.is_empty() && 2 * loose.len() >= self.listing.files.len() {
            return BTreeSet::from(["."]);
        }
        homes.iter().copied().filter(|home| nearest(home, &homes).is_none()).collect()
    }

    /// Returns the folder in which a user would run this test.
    fn working_folder_of(&self, test: &'a str) -> &'a str {
        let is_site = |folder: &&str| self.files.binary_search(&join(folder, MANAGE_FILE).as_str()).is_ok();
        if let Some(site) = parent_folders(test).filter(is_site).last() {
            return site;
        }
        let test_folder = parent_folders(test).filter(|folder| TEST_FOLDERS.contains(&name_of(folder))).last();
        let is_inner = |folder: &&str| self.packages.contains(folder) || name_of(folder) == "src";
        parent_folders(test_folder.unwrap_or(test)).find(|folder| !is_inner(folder)).unwrap_or(".")
    }

    fn files_by_owner(&self, folders: &BTreeSet<&'a str>) -> BTreeMap<&'a str, Vec<&'a str>> {
        let mut owned: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for file in &self.files {
            if let Some(owner) = nearest(file, folders) {
                owned.entry(owner).or_default().push(file);
            }
        }
        owned
    }

    /// Returns the folder from which a file is imported: `src`, or else the one that holds its outermost package.
    pub fn import_root(&self, file: &'a str, project: &str) -> Option<&'a str> {
        let home = self.home(file, project);
        let folders = || parent_folders(file).take_while(|folder| is_inside(folder, home));
        let src = folders().find(|folder| *folder == join(home, "src") && !self.packages.contains(folder));
        let outermost_package = folders().filter(|folder| self.packages.contains(folder) && *folder != ".").last();
        src.or(outermost_package.map(parent)).or(folders().next().filter(|folder| *folder == home))
    }
}

/// Returns the innermost of these folders that lies above a path.
fn nearest<'a>(path: &'a str, folders: &BTreeSet<&str>) -> Option<&'a str> {
    parent_folders(path).find(|folder| folders.contains(folder))
}
