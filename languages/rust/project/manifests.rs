//! Reads packages, workspaces and targets from the manifests, without starting cargo.

use std::collections::BTreeMap;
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
    listing: &'a FileListing,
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
            for other in [manifests.members(&folder), manifests.path_dependencies(&folder)].concat() {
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

    /// Returns the workspaces around this one whose products depend on one of its packages, directly or not.
    pub fn enclosing_dependents(&self, workspace: &str) -> Vec<String> {
        let depends_on_it = |outer: &&str| {
            let is_member = |it: &&String| self.is_package(it) && self.workspace_of(it) == *outer;
            let mut reached = Vec::from_iter(self.by_folder.keys().filter(is_member).cloned());
            let mut visited = 0;
            while let Some(package) = reached.get(visited) {
                let new =
                    Vec::from_iter(self.path_dependencies(package).into_iter().filter(|it| !reached.contains(it)));
                reached.extend(new);
                visited += 1;
            }
            reached.iter().any(|package| self.workspace_of(package) == workspace)
        };
        let outer_folders = parent_folders(workspace).filter(|folder| self.by_folder.contains_key(*folder));
        outer_folders.filter(depends_on_it).map(str::to_owned).collect()
    }

    /// Returns the role that Cargo's layout gives to a path in a package, if it is in `tests`, `benches` or `examples`.
    pub fn role_by_folder(package: &str, path: &str) -> Option<TargetRole> {
        let kind = TARGET_KINDS.iter().find(|(_, folder, _)| is_inside(path, &join(package, folder)));
        kind.map(|(.., role)| *role).filter(|role| *role != TargetRole::Product)
    }

    /// Returns the role of a package that is no product: a fuzzer, or test data or an example of the package around it.
    pub fn role_of_package(&self, package: &str) -> Option<TargetRole> {
        if self.setting(package, &["package", "metadata", "cargo-fuzz"]).is_some() {
            return Some(TargetRole::Fuzzer);
        }
        let role_by_place =
            |package: &str| self.packages_around(package).find_map(|it| Self::role_by_folder(it, package));
        let needs_it = |other: &String| {
            role_by_place(other).is_none() && self.path_dependencies(other).iter().any(|path| path == package)
        };
        role_by_place(package).filter(|_| !self.by_folder.keys().filter(|it| self.is_package(it)).any(needs_it))
    }

    /// Returns the main file of every target that may exist.
    pub fn targets(&self) -> Vec<TargetRoot> {
        let mut targets = Vec::new();
        for package in self.by_folder.keys().filter(|folder| self.is_package(folder)) {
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
            let own_role = self.role_of_package(package);
            targets.extend(files.into_iter().map(|(file, role)| TargetRoot {
                file: join(package, &file),
                package: package.clone(),
                role: own_role.unwrap_or(role),
                conditions: Vec::new(),
            }));
        }
        targets
    }

    fn setting(&self, folder: &str, keys: &[&str]) -> Option<&Value> {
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

    /// Returns the folders that a workspace's `members` match.
    fn members(&self, workspace: &str) -> Vec<String> {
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
        self.strings(workspace, &["workspace", "members"]).flat_map(expand).collect()
    }

    /// Returns the folders of the local packages that a package's library or programs depend on.
    fn path_dependencies(&self, package: &str) -> Vec<String> {
        let platforms =
            self.setting(package, &["target"]).and_then(Value::as_table).into_iter().flat_map(|it| it.values());
        let tables = self.setting(package, &[]).into_iter().chain(platforms);
        let folder_of = |(name, dependency): (&String, &Value)| {
            let owner =
                if dependency.get("workspace").is_some() { self.workspace_of(package) } else { package.to_owned() };
            let inherited = || self.setting(&owner, &["workspace", "dependencies", name])?.get("path");
            let path = if dependency.get("workspace").is_some() { inherited() } else { dependency.get("path") };
            Some(join(&owner, path?.as_str()?))
        };
        tables.filter_map(|table| table.get("dependencies")?.as_table()).flatten().filter_map(folder_of).collect()
    }
}

/// Returns the sorted names in a folder.
fn names_in(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut names = Vec::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
    names.sort();
    names
}
