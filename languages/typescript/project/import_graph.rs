//! Estimates which of a project's files import which, from their text alone.
//!
//! No bundler's settings are read. An alias such as `@/ui/button` is looked up in the package's folder and its `src`.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

use super::build_steps::{BuiltImport, output_folder_of};
use super::package_json::NpmPackage;
use crate::adapter::FileListing;
use crate::model::{is_inside, join, name_of, parent, pattern, relative_to};
use crate::typescript::syntax::{EXTENSIONS, IN_SOURCE_TEST_GUARD};

/// The modules that only tests and their helpers import.
static TEST_FRAMEWORK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(vitest|@jest/globals|(node|bun):test|mocha|ava|tape?|uvu|@playwright/test|@testing-library/.*)$")
});

/// What one file's text shows.
pub(super) struct ScannedModule<'a> {
    /// The project's files that it imports.
    pub imports: Vec<&'a str>,
    pub imports_test_framework: bool,
    /// Whether it defines tests, other than in-source ones.
    pub defines_tests: bool,
    pub is_migration: bool,
    built_imports: Vec<BuiltImport>,
}

/// The imports among one project's files, which are named relative to the root.
pub(super) struct ImportGraph<'a> {
    pub modules: HashMap<&'a str, ScannedModule<'a>>,
    listing: &'a FileListing,
    files: HashSet<&'a str>,
    packages: &'a [&'a NpmPackage],
}

impl<'a> ImportGraph<'a> {
    /// Reads these files, which belong to these packages.
    pub fn read(listing: &'a FileListing, files: &[&'a str], packages: &'a [&'a NpmPackage]) -> Self {
        let graph = Self { modules: HashMap::new(), listing, files: files.iter().copied().collect(), packages };
        Self { modules: files.par_iter().map(|file| (*file, graph.scan(file))).collect(), ..graph }
    }

    /// Returns these files, and all that they import in any number of steps.
    pub fn reach(&self, roots: impl IntoIterator<Item = &'a str>) -> HashSet<&'a str> {
        let (mut reached, mut unvisited) = (HashSet::new(), Vec::from_iter(roots));
        while let Some(file) = unvisited.pop() {
            if reached.insert(file) {
                unvisited.extend(&self.modules[file].imports);
            }
        }
        reached
    }

    /// Returns the built files that any file imports.
    pub fn built_imports(&self) -> BTreeSet<BuiltImport> {
        self.modules.values().flat_map(|module| module.built_imports.clone()).collect()
    }

    /// Returns the sources of the files that a package's manifest offers to its users.
    pub fn entry_points(&self, package: &NpmPackage) -> Vec<&'a str> {
        let source_of = |entry: &String| {
            let below = output_folder_of(entry, &package.folder).map(|folder| relative_to(entry, &folder).to_owned());
            self.file_at(entry).or_else(|| self.in_package(package, &below?))
        };
        package.entries.iter().filter_map(source_of).collect()
    }

    /// Returns the file that a path means, which may lack its extension or name a folder with an index.
    pub fn file_at(&self, path: &str) -> Option<&'a str> {
        let stem = path.rsplit_once('.').filter(|(_, extension)| EXTENSIONS.contains(extension));
        // `cart.svelte` may also stand for `cart.svelte.ts`.
        let stems = [path.to_owned(), stem.map_or(path, |(stem, _)| stem).to_owned(), join(path, "index")];
        let mut guesses = stems.iter().flat_map(|stem| EXTENSIONS.iter().map(move |it| format!("{stem}.{it}")));
        self.files.get(path).or_else(|| guesses.find_map(|guess| self.files.get(guess.as_str()))).copied()
    }

    fn scan(&self, file: &str) -> ScannedModule<'a> {
        static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
            let types = r#"(?-u:\b)(?:import|export) type[ {][^'";=]*['"]"#;
            pattern(&format!(r#"{types}|(?-u:\b)(?:from|import|require|new URL)[ \t\n(]*['"`]([^'"`\n]+)['"`]"#))
        });
        static TEST: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"(?m)^[ \t]*(describe|suite|it|test)(\.[a-z]+)*\([ \t\n]*['"`]"#));
        let text = self.listing.read(file).unwrap_or_default();
        let text = text.split_once(IN_SOURCE_TEST_GUARD).map_or(text.as_str(), |(product, _)| product);
        let names =
            Vec::from_iter(IMPORT.captures_iter(text).filter_map(|found| found.get(1)?.as_str().split('?').next()));
        let (mut imports, mut built_imports) = (Vec::new(), Vec::new());
        for name in &names {
            imports.extend(self.resolve(file, name));
            built_imports.extend(self.built_files(file, name));
        }
        let imports_test_framework = names.iter().any(|name| TEST_FRAMEWORK.is_match(name));
        let (defines_tests, is_migration) = (TEST.is_match(text), is_migration(file, text));
        ScannedModule { imports, imports_test_framework, defines_tests, is_migration, built_imports }
    }

    fn resolve(&self, importer: &str, name: &str) -> Option<&'a str> {
        if name.starts_with('.') {
            return self.file_at(&join(parent(importer), name));
        }
        if let Some(package) = self.package_named_in(name) {
            return self.in_package(package, relative_to(name, &package.name));
        }
        let package = self.package_around(importer)?;
        let mut installed = self.packages.iter().flat_map(|package| &package.dependencies);
        if name.contains(':') || TEST_FRAMEWORK.is_match(name) || installed.any(|other| is_inside(name, other)) {
            return None;
        }
        let without_alias =
            name.split_once('/').filter(|_| name.starts_with(['@', '~', '#', '$'])).map(|(_, rest)| rest);
        let mut paths = std::iter::once(name.trim_start_matches(['@', '~', '#', '$', '/'])).chain(without_alias);
        paths.find_map(|path| self.in_package(package, path))
    }

    /// Returns the files that an import may lead to, which exist but are not among the repository's own.
    fn built_files(&self, importer: &str, name: &str) -> Vec<BuiltImport> {
        let is_built = |file: &String| !self.files.contains(file.as_str()) && self.listing.root.join(file).is_file();
        let (package, paths) = match self.package_named_in(name) {
            Some(package) => {
                let inner = join(&package.folder, relative_to(name, &package.name));
                (Some(package), [&package.entries[..], &[format!("{inner}.js"), inner]].concat())
            }
            None if name.starts_with('.') => {
                let path = join(parent(importer), name);
                let package = self.package_around(&path).filter(|it| output_folder_of(&path, &it.folder).is_some());
                (package, vec![format!("{path}.js"), join(&path, "index.js"), path])
            }
            None => return Vec::new(),
        };
        let Some(package) = package else { return Vec::new() };
        let is_script = |file: &String| file.ends_with("js") && !file.contains("generated");
        let files = paths.into_iter().filter(is_script).filter(is_built);
        files.map(|file| BuiltImport { file, package: package.folder.clone() }).collect()
    }

    fn in_package(&self, package: &NpmPackage, path: &str) -> Option<&'a str> {
        ["src", "."].iter().find_map(|base| self.file_at(&join(&join(&package.folder, base), path)))
    }

    fn package_named_in(&self, name: &str) -> Option<&'a NpmPackage> {
        self.packages.iter().copied().find(|package| !package.name.is_empty() && is_inside(name, &package.name))
    }

    fn package_around(&self, file: &str) -> Option<&'a NpmPackage> {
        // Outer packages come first.
        self.packages.iter().copied().rfind(|package| is_inside(file, &package.folder))
    }
}

/// Returns whether a file is a migration of a database: a class of TypeORM's or MikroORM's, or a module in a folder of
/// migrations that defines `up` and `down`, as those of Knex, Sequelize and Kysely do.
fn is_migration(file: &str, text: &str) -> bool {
    static CLASS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^export class \w+\s+(implements MigrationInterface|extends Migration)\s*\{"));
    static STEPS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let start = r"(?m)^[ \t]*((export|async|const|function) |(module\.)?exports\.)*";
        ["up", "down"].map(|name| pattern(&format!(r"{start}{name} ?[(:=]")))
    });
    let is_of_orm = (text.contains("typeorm") || text.contains("@mikro-orm/")) && CLASS.is_match(text);
    is_of_orm || name_of(parent(file)) == "migrations" && STEPS.iter().all(|step| step.is_match(text))
}
