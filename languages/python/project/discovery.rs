//! Finds Python projects, and tells their sources from their tests.

use std::collections::{BTreeMap, BTreeSet};

use super::conventions::{MANIFESTS, PythonConventions, TEST_FOLDERS, is_workspace};
use crate::adapter::FileListing;
use crate::model::{is_inside, join, name_of, parent, parent_folders, relative_to};

/// The file that makes its folder a package.
pub const PACKAGE_FILE: &str = "__init__.py";

/// The folders and files of one Python project. All paths are relative to the root.
#[derive(Debug, PartialEq, Eq)]
pub struct PythonLayout {
    pub path: String,
    pub sources: Vec<String>,
    /// The folders from which its sources are imported.
    pub import_roots: Vec<String>,
    /// The projects inside it, whose tests are their own.
    pub nested_projects: Vec<String>,
    /// A project around it that has tests too.
    pub outer_project: Option<String>,
}

/// Returns the Python projects that have any sources.
pub fn find_projects(listing: &FileListing) -> Vec<PythonLayout> {
    let packages: BTreeSet<&str> = listing.named(PACKAGE_FILE).map(parent).collect();
    let is_module = |file: &&str| file.ends_with("/setup.py") && packages.contains(parent(file));
    let manifests = MANIFESTS.iter().flat_map(|name| listing.named(name)).filter(|file| !is_module(file));
    let manifests = manifests.map(parent).collect();
    let tree = PythonFileTree { listing, files: listing.with_extension(&["py"]).collect(), packages, manifests };
    let mut folders = tree.declared_projects();
    folders.extend(tree.undeclared_projects(&folders));
    let owned = tree.files_by_owner(&folders);
    let tested = tree.tested(&owned);
    let layout = |(folder, files): (&str, Vec<&str>)| {
        let conventions = PythonConventions::of(listing, folder);
        let is_source = |file: &&str| {
            let home = nearest(file, &tree.manifests).filter(|home| is_inside(home, folder)).unwrap_or(folder);
            let is_in_package = tree.packages.contains(parent(file));
            !conventions.is_in_tests(relative_to(file, folder))
                && !PythonConventions::is_auxiliary(relative_to(file, home), is_in_package)
        };
        let sources: Vec<&str> = files.into_iter().filter(is_source).collect();
        let import_roots: BTreeSet<&str> = sources.iter().filter_map(|file| tree.import_root(file, folder)).collect();
        let nested = folders.iter().filter(|other| **other != folder && is_inside(other, folder));
        PythonLayout {
            path: folder.to_owned(),
            import_roots: import_roots.into_iter().map(str::to_owned).collect(),
            sources: sources.into_iter().map(str::to_owned).collect(),
            nested_projects: nested.map(|other| (*other).to_owned()).collect(),
            outer_project: nearest(folder, &tested).map(str::to_owned),
        }
    };
    owned.into_iter().map(layout).filter(|layout| !layout.sources.is_empty()).collect()
}

/// The repository's Python files, and the folders that give them structure.
struct PythonFileTree<'a> {
    listing: &'a FileListing,
    files: Vec<&'a str>,
    /// The folders that have a package file.
    packages: BTreeSet<&'a str>,
    /// The folders that have a manifest.
    manifests: BTreeSet<&'a str>,
}

impl<'a> PythonFileTree<'a> {
    /// Returns the folders with a manifest, except those that an outer project tests or uses as test data.
    fn declared_projects(&self) -> BTreeSet<&'a str> {
        let tested = self.tested(&self.files_by_owner(&self.manifests));
        let joins = |folder: &str, outer: &str| {
            let is_test_data = relative_to(folder, outer).split('/').any(|name| TEST_FOLDERS.contains(&name));
            let is_tested_as_one = tested.contains(outer) || PythonConventions::of(self.listing, outer).is_configured;
            is_test_data
                || tested.contains(outer) && !tested.contains(folder)
                || is_tested_as_one && is_workspace(self.listing, outer)
        };
        let stands_alone =
            |folder: &&str| !parent_folders(folder).any(|outer| self.manifests.contains(outer) && joins(folder, outer));
        self.manifests.iter().copied().filter(stands_alone).collect()
    }

    /// Returns the folders that have a test among their files.
    fn tested(&self, owned: &BTreeMap<&'a str, Vec<&'a str>>) -> BTreeSet<&'a str> {
        let has_tests = |folder: &&str| {
            let conventions = PythonConventions::of(self.listing, folder);
            owned[folder].iter().any(|file| conventions.is_test(file))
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

    /// Returns the folder in which a user would run pytest for this test.
    fn working_folder_of(&self, test: &'a str) -> &'a str {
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
    fn import_root(&self, file: &'a str, project: &str) -> Option<&'a str> {
        let home = nearest(file, &self.manifests).filter(|home| is_inside(home, project)).unwrap_or(project);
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Describes each project as `path: sources (import roots)`. A file is `name` or `name=text`.
    fn found(files: &[&str]) -> Vec<String> {
        let root = tempfile::tempdir().unwrap();
        let mut names = Vec::new();
        for (name, text) in files.iter().map(|file| file.split_once('=').unwrap_or((file, ""))) {
            std::fs::create_dir_all(root.path().join(parent(name))).unwrap();
            std::fs::write(root.path().join(name), text).unwrap();
            names.push(name.to_owned());
        }
        names.sort();
        let shown = |it: PythonLayout| format!("{}: {} ({})", it.path, it.sources.join(" "), it.import_roots.join(" "));
        find_projects(&FileListing { root: root.path().to_owned(), files: names }).into_iter().map(shown).collect()
    }

    #[test]
    fn tests_documents_and_build_scripts_are_no_sources() {
        let aside = ["setup.py", "conftest.py", "docs/conf.py", "tests/data.py", "tests/app/setup.py", "a/b_test.py"];
        let sources = ["a/__init__.py", "a/__main__.py", "a/setup.py"];
        assert_eq!(found(&[&aside[..], &sources].concat()), [".: a/__init__.py a/__main__.py a/setup.py (.)"]);
    }

    #[test]
    fn pytest_settings_name_more_tests() {
        for settings in [
            "pytest.ini=[pytest]\npython_files =\n  check_*.py\n",
            "setup.cfg=[tool:pytest]\r\npython_files: x.py check_*.py\r\n",
            "pyproject.toml=[tool.pytest.ini_options]\npython_files = 'check_*.py'",
            "pyproject.toml=[tool.pytest]\npython_files = ['check_*.py']",
        ] {
            assert_eq!(found(&[settings, "src/a.py", "check_a.py"]), [".: src/a.py (src)"], "{settings}");
        }
    }

    #[test]
    fn a_member_is_a_project_only_with_tests_of_its_own_and_outside_a_workspace() {
        let members = ["tests/test_all.py", "a/setup.py", "a/src/a.py", "b/setup.py", "b/b.py", "b/test_b.py"];
        let with = |manifest| found(&[&members[..], &[manifest]].concat());
        assert_eq!(with("pyproject.toml"), [".: a/src/a.py (a/src)", "b: b/b.py (b)"]);
        assert_eq!(with("pyproject.toml=[tool.uv.workspace]"), [".: a/src/a.py b/b.py (a/src b)"]);
    }

    #[test]
    fn tests_make_a_project_without_a_manifest() {
        let files = ["api/src/a/__init__.py", "api/src/a/tests/unit/test_a.py", "job/j.py", "job/test_j.py", "ci/x.py"];
        assert_eq!(found(&files), ["api: api/src/a/__init__.py (api/src)", "job: job/j.py (job)"]);
    }

    #[test]
    fn a_stray_script_is_no_project() {
        assert_eq!(found(&["release.py", "main.c", "Makefile"]), [""; 0]);
        assert_eq!(found(&["release.py"]), [".: release.py (.)"]);
    }
}
