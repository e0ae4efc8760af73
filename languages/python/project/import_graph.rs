//! Estimates which of the repository's Python files use which others.

use std::collections::{BTreeSet, HashMap, HashSet};

use rayon::prelude::*;

use super::file_scan::{ModuleReference, PythonFileScan};
use crate::adapter::FileListing;
use crate::model::{is_inside, join, parent_folders, path_and_parents, relative_to};

/// The file that makes its folder a package.
pub const PACKAGE_FILE: &str = "__init__.py";

/// The files of one project, and the folders from which they import by absolute names, besides those above each file.
pub struct PythonSearchPath<'a> {
    pub files: Vec<&'a str>,
    pub folders: BTreeSet<&'a str>,
}

/// The repository's Python files, each with the files that it imports.
pub struct PythonImportGraph<'a> {
    scans: HashMap<&'a str, PythonFileScan>,
    imports: HashMap<&'a str, Vec<&'a str>>,
    /// For each name by which a file could be imported, the folder that it would be imported from, and the file.
    modules: HashMap<String, Vec<(&'a str, &'a str)>>,
    /// The folders of all search paths.
    all_folders: HashSet<&'a str>,
}

impl<'a> PythonImportGraph<'a> {
    /// Reads the files of these projects, and resolves their imports.
    pub fn read(listing: &FileListing, projects: &[&PythonSearchPath<'a>], packages: &BTreeSet<&str>) -> Self {
        let files: Vec<&str> = projects.iter().flat_map(|project| &project.files).copied().collect();
        let scan = |file: &&'a str| (*file, PythonFileScan::of(&listing.read(file).unwrap_or_default()));
        let all_folders: HashSet<&str> = projects.iter().flat_map(|project| &project.folders).copied().collect();
        let mut modules: HashMap<String, Vec<_>> = HashMap::new();
        for &file in &files {
            for folder in parent_folders(file).filter(|it| !packages.contains(it) || all_folders.contains(it)) {
                let path = relative_to(file, folder).trim_end_matches(".py").trim_end_matches("/__init__");
                modules.entry(path.replace('/', ".")).or_default().push((folder, file));
            }
        }
        let mut graph =
            Self { scans: files.par_iter().map(scan).collect(), imports: HashMap::new(), modules, all_folders };
        for project in projects {
            for &file in &project.files {
                let resolve = |reference| graph.resolve(reference, file, &project.folders);
                let imports = graph.scans[file].references.iter().flat_map(resolve).collect();
                graph.imports.insert(file, imports);
            }
        }
        graph
    }

    /// Returns what a file's text shows.
    pub fn scan(&self, file: &str) -> &PythonFileScan {
        &self.scans[file]
    }

    /// Returns these files and all that they import, directly or not. It follows an import only if `follows` accepts
    /// its two files.
    pub fn reachable(
        &self,
        start: impl IntoIterator<Item = &'a str>,
        follows: impl Fn(&str, &str) -> bool,
    ) -> HashSet<&'a str> {
        let mut found: HashSet<&str> = start.into_iter().collect();
        let mut unvisited = Vec::from_iter(found.iter().copied());
        while let Some(file) = unvisited.pop() {
            unvisited.extend(self.imports[file].iter().filter(|&&next| follows(file, next) && found.insert(next)));
        }
        found
    }

    /// Returns the files that run when `importer`, whose project imports from `folders`, imports a module.
    pub fn resolve(&self, reference: &ModuleReference, importer: &str, folders: &BTreeSet<&str>) -> Vec<&'a str> {
        let name = reference.name.trim_start_matches('.');
        let parts: Vec<&str> = name.split('.').collect();
        if let Some(levels) = (reference.name.len() - name.len()).checked_sub(1) {
            let package = parent_folders(importer).nth(levels);
            return package.map(|folder| self.files_along(folder, &parts)).unwrap_or_default();
        }
        let is_own = |folder: &str| folders.contains(folder) || is_inside(importer, folder);
        let candidates = |length: usize| self.modules.get(&parts[..length].join(".")).into_iter().flatten();
        // A namespace package can span projects, so a name is the project's own only if it has a file for its start.
        let has_own_start = candidates(1).any(|(folder, _)| is_own(folder));
        let is_visible = |folder: &&str| is_own(folder) || !has_own_start && self.all_folders.contains(folder);
        for length in (1 + usize::from(reference.is_guess)..=parts.len()).rev() {
            let mut found: Vec<&str> = candidates(length).map(|(folder, _)| *folder).filter(is_visible).collect();
            if found.iter().any(|folder| is_own(folder)) {
                found.retain(|folder| is_own(folder));
            }
            if !found.is_empty() {
                return found.into_iter().flat_map(|folder| self.files_along(folder, &parts[..length])).collect();
            }
        }
        Vec::new()
    }

    /// Returns the folder above `folder` from which `importers` import its modules, if they use it as a namespace package.
    pub fn namespace_root(&self, folder: &'a str, importers: &[&str]) -> Option<&'a str> {
        let holds = |name: &str| !self.files_along(folder, &[name]).is_empty();
        parent_folders(folder).find(|above| {
            let path = relative_to(folder, above);
            let prefix = format!("{}.", path.replace('/', "."));
            let references = importers.iter().flat_map(|file| &self.scans[*file].references).filter(|it| !it.is_guess);
            let mut inner = references.filter_map(|it| it.name.strip_prefix(prefix.as_str())?.split('.').next());
            // In `shop/shop`, the name is the inner package's.
            !path.split('/').next().is_some_and(holds) && inner.any(holds)
        })
    }

    /// Returns the files of the packages and the module that a name leads through, starting in a folder.
    fn files_along(&self, folder: &str, parts: &[&str]) -> Vec<&'a str> {
        let path = join(folder, &parts.join("/"));
        let steps = path_and_parents(&path).take_while(|step| *step != folder);
        let files = steps.flat_map(|step| [format!("{step}.py"), join(step, PACKAGE_FILE)]);
        let files = files.chain([join(folder, PACKAGE_FILE)]);
        files.filter_map(|file| Some(*self.scans.get_key_value(file.as_str())?.0)).collect()
    }
}
