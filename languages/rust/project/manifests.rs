//! Reads packages, workspaces and targets from the manifests, without starting cargo.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use globset::Glob;
use toml::Value;

use super::cargo::MANIFEST;
use super::module_tree::{TargetRole, TargetRoot};
use crate::adapter::FileListing;
use crate::model::{is_inside, join, parent, parent_folders};

/// The kinds of target that a package may have several of, each with the folder in which cargo finds them.
const TARGET_KINDS: [(&str, &str, TargetRole); 4] = [
    ("bin", "src/bin", TargetRole::Product),
    ("test", "tests", TargetRole::Test),
    ("bench", "benches", TargetRole::Benchmark),
    ("example", "examples", TargetRole::Example),
];

/// The parsed manifests by folder. One that does not parse counts as a package, so that cargo reports the error.
pub struct CargoManifests<'a> {
    pub listing: &'a FileListing,
    by_folder: BTreeMap<String, Option<Value>>,
}

impl<'a> CargoManifests<'a> {
    /// Reads the listed manifests, and those of their workspaces' members, whatever their folders are called.
    pub fn read(listing: &'a FileListing) -> Self {
        let read = |folder: &str| listing.read(&join(folder, MANIFEST)).map(|text| toml::from_str(&text).ok());
        let by_folder = listing.named(MANIFEST).map(|file| (parent(file).to_owned(), read(parent(file)).flatten()));
        let mut manifests = Self { listing, by_folder: by_folder.collect() };
        let mut unvisited = Vec::from_iter(manifests.by_folder.keys().cloned());
        while let Some(folder) = unvisited.pop() {
            for other in
                [manifests.members_named(&folder, "members"), manifests.path_dependencies(&folder, "dependencies")]
                    .concat()
            {
                let is_new = !manifests.by_folder.contains_key(&other) && !other.starts_with("..");
                if is_new
                    && manifests.workspace_of(&other) == manifests.workspace_of(&folder)
                    && let Some(manifest) = read(&other)
                {
                    manifests.by_folder.insert(other.clone(), manifest);
                    unvisited.push(other);
                }
            }
        }
        manifests
    }

    /// Returns the folders of the packages around a path, the nearest first.
    pub fn packages_around<'p>(&self, path: &'p str) -> impl Iterator<Item = &'p str> {
        parent_folders(path).filter(|folder| self.is_package(folder))
    }

    /// Returns the folder of a package's workspace, which is its own folder if no workspace includes it.
    pub fn workspace_of(&self, package: &str) -> String {
        if let Some(named) = self.setting(package, &["package", "workspace"]).and_then(Value::as_str) {
            return Some(join(package, named))
                .filter(|root| self.by_folder.contains_key(root))
                .unwrap_or(package.to_owned());
        }
        let includes_package = |root: &&str| {
            let lists = |key| self.strings(root, &["workspace", key]).any(|path| is_inside(package, &join(root, path)));
            self.setting(root, &["workspace"]).is_some() && (!lists("exclude") || lists("members"))
        };
        std::iter::once(package).chain(parent_folders(package)).find(includes_package).unwrap_or(package).to_owned()
    }

    /// Returns the folders of all packages.
    pub fn packages(&self) -> impl Iterator<Item = &str> {
        self.by_folder.keys().map(String::as_str).filter(|folder| self.is_package(folder))
    }

    /// Returns these packages, and the local ones that their libraries and programs depend on, directly or not.
    pub fn with_dependencies(&self, packages: impl IntoIterator<Item = String>) -> BTreeSet<String> {
        let (mut reached, mut unvisited) = (BTreeSet::new(), Vec::from_iter(packages));
        while let Some(package) = unvisited.pop() {
            if reached.insert(package.clone()) {
                unvisited.extend(self.path_dependencies(&package, "dependencies"));
            }
        }
        reached
    }

    /// Returns the local packages that are built for a package's tests.
    pub fn used_by_tests_of(&self, package: &str) -> BTreeSet<String> {
        let kinds = ["dependencies", "dev-dependencies", "build-dependencies"];
        self.with_dependencies(kinds.iter().flat_map(|kind| self.path_dependencies(package, kind)))
    }

    /// Returns a package's name.
    pub fn package_name(&self, package: &str) -> Option<&str> {
        self.setting(package, &["package", "name"])?.as_str()
    }

    /// Returns the crate name of a package's library, if it has one.
    pub fn library_name(&self, package: &str) -> Option<String> {
        let has_library =
            self.setting(package, &["lib"]).is_some() || self.listing.root.join(join(package, "src/lib.rs")).is_file();
        let name = self.setting(package, &["lib", "name"]).and_then(Value::as_str).or(self.package_name(package));
        name.filter(|_| has_library).map(|name| name.replace('-', "_"))
    }

    /// Returns whether Rust code can use a package's library, which it must for a doctest to run.
    pub fn has_rust_library(&self, package: &str) -> bool {
        let types = Vec::from_iter(self.strings(package, &["lib", "crate-type"]));
        types.is_empty() || types.iter().any(|kind| !matches!(*kind, "cdylib" | "staticlib"))
    }

    /// Returns whether a package can go to no registry.
    pub fn is_unpublished(&self, package: &str) -> bool {
        let own = self.setting(package, &["package", "publish"]);
        let inherited = || self.setting(&self.workspace_of(package), &["workspace", "package", "publish"]);
        match if own.is_some_and(Value::is_table) { inherited() } else { own } {
            Some(publish) => publish.as_bool() == Some(false) || publish.as_array().is_some_and(Vec::is_empty),
            None => self.setting(package, &["package", "version"]).is_none(),
        }
    }

    /// Returns the role that Cargo's layout gives to a path in a package, if it is in `tests`, `benches` or `examples`.
    pub fn role_by_folder(package: &str, path: &str) -> Option<TargetRole> {
        let kind = TARGET_KINDS.iter().find(|(_, folder, _)| is_inside(path, &join(package, folder)));
        kind.map(|(.., role)| *role).filter(|role| *role != TargetRole::Product)
    }

    /// Returns the main file of every target that may exist.
    pub fn targets(&self) -> Vec<TargetRoot> {
        let mut targets = Vec::new();
        for package in self.packages() {
            let text = |keys: &[&str]| self.setting(package, keys).and_then(Value::as_str);
            let mut files = vec![
                (text(&["lib", "path"]).unwrap_or("src/lib.rs").to_owned(), TargetRole::Product),
                ("src/main.rs".to_owned(), TargetRole::Product),
                (text(&["package", "build"]).unwrap_or("build.rs").to_owned(), TargetRole::BuildScript),
            ];
            for (kind, folder, role) in TARGET_KINDS {
                let tables = self.setting(package, &[kind]).and_then(Value::as_array).into_iter().flatten();
                files.extend(tables.filter_map(|table| Some((table.get("path")?.as_str()?.to_owned(), role))));
                for name in names_in(&self.listing.root.join(package).join(folder)) {
                    let ending = if name.ends_with(".rs") { "" } else { "/main.rs" };
                    files.push((format!("{folder}/{name}{ending}"), role));
                }
            }
            targets.extend(files.into_iter().map(|(file, role)| TargetRoot {
                file: join(package, &file),
                package: package.to_owned(),
                role,
                conditions: Vec::new(),
            }));
        }
        targets
    }

    /// Returns the value that these keys lead to in the manifest of a folder.
    pub fn setting(&self, folder: &str, keys: &[&str]) -> Option<&Value> {
        keys.iter().try_fold(self.by_folder.get(folder)?.as_ref()?, |table, key| table.get(key))
    }

    fn strings<'s>(&'s self, folder: &str, keys: &[&str]) -> impl Iterator<Item = &'s str> + use<'s> {
        self.setting(folder, keys).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    fn is_package(&self, folder: &str) -> bool {
        self.by_folder
            .get(folder)
            .is_some_and(|manifest| manifest.as_ref().is_none_or(|it| it.get("package").is_some()))
    }

    /// Returns the folders of the packages that `cargo test` tests in a workspace's folder, with no arguments.
    pub fn default_members(&self, workspace: &str) -> Vec<String> {
        match self.setting(workspace, &["workspace", "default-members"]) {
            Some(_) => self.members_named(workspace, "default-members"),
            None if self.is_package(workspace) => vec![workspace.to_owned()],
            None => self.members_named(workspace, "members"),
        }
    }

    /// Returns the folders that a workspace's `members` or `default-members` match.
    pub fn members_named(&self, workspace: &str, key: &str) -> Vec<String> {
        let matching = |folder: String, part: &str| match Glob::new(part).map(|glob| glob.compile_matcher()) {
            Ok(glob) if part.contains(['*', '?', '[']) => {
                let names = names_in(&self.listing.root.join(&folder)).into_iter().filter(|name| glob.is_match(name));
                names.map(|name| join(&folder, &name)).collect()
            }
            _ => vec![join(&folder, part)],
        };
        let expand = |glob: &str| {
            let step = |folders: Vec<String>, part| folders.into_iter().flat_map(|it| matching(it, part)).collect();
            glob.split('/').fold(vec![workspace.to_owned()], step)
        };
        self.strings(workspace, &["workspace", key]).flat_map(expand).collect()
    }

    /// Returns the folders of the local packages that a package lists in its tables of this name.
    fn path_dependencies(&self, package: &str, kind: &str) -> Vec<String> {
        let platforms =
            self.setting(package, &["target"]).and_then(Value::as_table).into_iter().flat_map(|it| it.values());
        let tables = self.setting(package, &[]).into_iter().chain(platforms);
        let folder_of = |(name, dependency): (&String, &Value)| {
            let owner =
                if dependency.get("workspace").is_some() { self.workspace_of(package) } else { package.to_owned() };
            let inherited = || self.setting(&owner, &["workspace", "dependencies", name])?.get("path");
            let path = if dependency.get("workspace").is_some() { inherited() } else { dependency.get("path") };
            let patched = || {
                let workspace = self.workspace_of(package);
                let path = self.setting(&workspace, &["patch", "crates-io", name, "path"])?;
                Some(join(&workspace, path.as_str()?))
            };
            path.and_then(Value::as_str).map(|path| join(&owner, path)).or_else(patched)
        };
        tables.filter_map(|table| table.get(kind)?.as_table()).flatten().filter_map(folder_of).collect()
    }
}

/// Returns the sorted names in a folder.
fn names_in(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut names = Vec::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
    names.sort();
    names
}
