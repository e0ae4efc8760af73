//! Finds workspaces, and sorts their files into sources and other code, without starting cargo.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use super::cargo::{MANIFEST, TARGET_FOLDER};
use super::manifests::CargoManifests;
use super::module_tree::{self, ModuleInclusion, TargetRole};
use super::package_roles::PackageRoles;
use crate::adapter::FileListing;
use crate::model::{Omission, path_and_parents};
use crate::rust::syntax::MacroDefinitions;
use crate::system;

/// The Rust files of one workspace.
#[derive(Default)]
pub struct WorkspaceFiles {
    /// The files that may be mutated. A file that nothing seems to include is one, until the compiler has been asked.
    pub sources: Vec<String>,
    pub other_code: Vec<(String, Omission)>,
    /// The main files of its libraries and programs.
    pub crate_roots: Vec<String>,
}

impl WorkspaceFiles {
    /// Returns the sources and the other code.
    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.sources.iter().chain(self.other_code.iter().map(|(file, _)| file))
    }
}

/// The Cargo packages and workspaces of a repository.
pub struct CargoRepository<'a> {
    pub(super) manifests: CargoManifests<'a>,
    pub(super) roles: PackageRoles,
    /// The folders of each workspace's packages, by the workspace's folder.
    pub(super) members: BTreeMap<String, Vec<String>>,
    /// For each workspace, the others whose tests are built with one of its packages.
    pub(super) dependents: BTreeMap<String, BTreeSet<String>>,
    /// The files of each workspace that has any, by its folder.
    pub workspaces: BTreeMap<String, WorkspaceFiles>,
}

impl<'a> CargoRepository<'a> {
    /// Reads the manifests, and follows the `mod` declarations.
    pub fn read(listing: &'a FileListing) -> Self {
        let manifests = CargoManifests::read(listing);
        let (roles, mut members) = (PackageRoles::of(&manifests), BTreeMap::<_, Vec<_>>::new());
        let mut dependents = BTreeMap::<_, BTreeSet<_>>::new();
        for package in manifests.packages() {
            let workspace = manifests.workspace_of(package);
            let used = manifests.used_by_tests_of(package).into_iter().filter(|_| roles.role_of(package).is_none());
            for other in used.map(|it| manifests.workspace_of(&it)).filter(|other| *other != workspace) {
                dependents.entry(other).or_default().insert(workspace.clone());
            }
            members.entry(workspace).or_default().push(package.to_owned());
        }
        Self { workspaces: files_by_workspace(&manifests, &roles), manifests, roles, members, dependents }
    }
}

/// Returns whether a folder holds cargo's build output.
pub fn is_target_folder(path: &Path) -> bool {
    let is_default =
        path.ends_with(TARGET_FOLDER) && path.with_file_name(MANIFEST).is_file() && !path.join(MANIFEST).exists();
    is_default || path.join(".rustc_info.json").exists()
}

fn files_by_workspace(manifests: &CargoManifests, roles: &PackageRoles) -> BTreeMap<String, WorkspaceFiles> {
    let (listing, targets) = (manifests.listing, roles.apply(manifests.targets()));
    let main_files: HashSet<String> = targets.iter().map(|target| target.file.clone()).collect();
    let inclusions = module_tree::inclusions(&listing.root, targets, &MacroDefinitions::default());
    let mut files: BTreeSet<String> = listing.with_extension(&["rs"]).map(str::to_owned).collect();
    // The listing leaves some folders out by their names, but a module may be called anything.
    let unlisted = inclusions.iter().filter(|(file, all)| !files.contains(*file) && all.iter().any(is_product));
    files.extend(not_ignored(&listing.root, unlisted.map(|(file, _)| file.as_str()).collect()));

    let mut workspaces: BTreeMap<String, WorkspaceFiles> = BTreeMap::new();
    for file in files {
        let inclusions = inclusions.get(&file).map_or(&[][..], Vec::as_slice);
        let nearest = manifests.packages_around(&file).next();
        let as_product = inclusions.iter().filter(|it| is_product(it)).map(|it| it.package.as_str());
        let owner = as_product.min_by_key(|package| Some(*package) != nearest).or(nearest);
        let Some(package) = owner.or(inclusions.first().map(|it| it.package.as_str())) else { continue };
        let role_by_place = || roles.role_of(package).or(CargoManifests::role_by_folder(package, &file));
        let omission = match inclusions {
            [] => role_by_place().and_then(TargetRole::omission),
            _ if inclusions.iter().any(is_product) => None,
            _ if inclusions.iter().any(|it| it.role == TargetRole::Product) => {
                Some(Omission::Marked("its `mod` declaration is marked #[mutants::skip]".to_owned()))
            }
            _ => inclusions.iter().min_by_key(|it| it.role == TargetRole::Test).and_then(|it| it.role.omission()),
        };
        // A package that is no product is not a project either, if there is one around it.
        let is_product_package = |package: &&str| roles.role_of(package).is_none();
        let host = omission.as_ref().and_then(|_| manifests.packages_around(&file).find(is_product_package));
        let workspace = workspaces.entry(manifests.workspace_of(host.unwrap_or(package))).or_default();
        workspace.crate_roots.extend((omission.is_none() && main_files.contains(&file)).then(|| file.clone()));
        match omission {
            Some(omission) => workspace.other_code.push((file.clone(), omission)),
            None => workspace.sources.push(file.clone()),
        }
    }
    workspaces
}

fn is_product(inclusion: &ModuleInclusion) -> bool {
    inclusion.role == TargetRole::Product && !inclusion.is_skipped
}

/// Returns those of these files that are Rust, and are neither links nor ignored by git, as generated files are.
fn not_ignored(root: &Path, files: Vec<&str>) -> Vec<String> {
    let paths = files.iter().filter(|file| file.ends_with(".rs")).flat_map(|file| path_and_parents(file));
    let wanted: HashSet<_> = paths.map(|path| root.join(path)).collect();
    let mut walk = ignore::WalkBuilder::new(root);
    walk.hidden(false).require_git(false).parents(false).git_global(false);
    walk.filter_entry(move |entry| wanted.contains(entry.path()));
    let found = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    found.filter_map(|entry| Some(system::with_slashes(entry.path().strip_prefix(root).ok()?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::parent;

    const PACKAGE: &str = "[package]\nname = 'a'\n";

    /// Describes the workspaces among these files. As in a real listing, those in a folder `testdata` are not listed.
    fn discover(files: &[(&str, &str)]) -> Vec<String> {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            std::fs::create_dir_all(root.path().join(parent(path))).unwrap();
            std::fs::write(root.path().join(path), text).unwrap();
        }
        let listed = files.iter().map(|(path, _)| (*path).to_owned()).filter(|path| !path.contains("testdata/"));
        let listing = FileListing { root: root.path().into(), files: listed.collect() };
        let mut lines = Vec::new();
        for (folder, WorkspaceFiles { sources, other_code, .. }) in CargoRepository::read(&listing).workspaces {
            lines.push(format!("{folder}: {}", sources.join(" ")));
            lines.extend(other_code.iter().map(|(file, omission)| match omission {
                Omission::TestCode => format!("{file} is test code"),
                other => format!("{file}: {other}"),
            }));
        }
        lines
    }

    #[test]
    fn sources_go_to_their_workspace_and_other_code_has_its_reason() {
        let found = discover(&[
            ("Cargo.toml", "\u{feff}[workspace]\r\nmembers = ['crates/*']\r\nexclude = ['apart']\r\n"),
            ("apart/Cargo.toml", PACKAGE),
            ("apart/src/lib.rs", ""),
            ("broken/Cargo.toml", "[package"),
            ("broken/src/lib.rs", ""),
            ("crates/a/Cargo.toml", "[package]\nbuild = 'make.rs'\n[[test]]\npath = 'src/checks.rs'"),
            ("crates/a/examples/demo.rs", ""),
            ("crates/a/fuzz/Cargo.toml", "[package.metadata]\ncargo-fuzz = true\n[workspace]"),
            ("crates/a/fuzz/one.rs", ""),
            ("crates/a/make.rs", "mod tables;"),
            ("crates/a/src/checks.rs", ""),
            ("crates/a/src/examples/mod.rs", ""),
            ("crates/a/tables.rs", ""),
            ("crates/a/tests/sample/Cargo.toml", PACKAGE),
            ("crates/a/tests/sample/src/lib.rs", ""),
            ("crates/testdata/Cargo.toml", PACKAGE),
            ("crates/testdata/src/lib.rs", ""),
            ("script.rs", ""),
        ]);
        let expected = [
            ".: broken/src/lib.rs crates/a/src/examples/mod.rs crates/testdata/src/lib.rs",
            "crates/a/examples/demo.rs: it is part of an example",
            "crates/a/fuzz/one.rs: it is part of a fuzz target",
            "crates/a/make.rs: it is part of a build script",
            "crates/a/src/checks.rs is test code",
            "crates/a/tables.rs: it is part of a build script",
            "crates/a/tests/sample/src/lib.rs is test code",
            "apart: apart/src/lib.rs",
        ];
        assert_eq!(found, expected);
    }

    /// Returns the packages, each given with the rest of its manifest, whose library is no source.
    fn set_aside(workspace: &str, packages: &[(&str, &str)]) -> Vec<String> {
        let mut files = vec![("Cargo.toml".to_owned(), workspace.to_owned())];
        for (folder, more) in packages {
            files.push((format!("{folder}/Cargo.toml"), format!("{PACKAGE}version = '1.0.0'\n{more}")));
            files.push((format!("{folder}/src/lib.rs"), String::new()));
        }
        let found = discover(&Vec::from_iter(files.iter().map(|(path, text)| (path.as_str(), text.as_str()))));
        found
            .iter()
            .filter(|line| line.contains(": it is"))
            .map(|it| it.replace("/src/lib.rs: it is part of", ":"))
            .collect()
    }

    #[test]
    fn members_that_show_or_measure_the_product_are_no_part_of_it() {
        let packages = [
            ("benchmarks", ""),
            ("crates/core", "[dependencies]\nshared.path = '../../examples/shared'"),
            ("crates/core-bench", "publish.workspace = true"),
            ("crates/http-bench", ""),
            ("crates/sample-rate", "publish = false"),
            ("demo", "publish = false"),
            ("examples/apart", "[dev-dependencies]\ncore.path = '../../crates/core'\n[workspace]"),
            ("examples/deeper", ""),
            ("examples/shared", "[dependencies]\ndeeper.path = '../deeper'"),
            ("samples/web/chat", ""),
            ("xtask", "publish = false"),
            ("xtask-kit", ""),
        ];
        let expected = [
            "benchmarks: a benchmark",
            "crates/core-bench: a benchmark",
            "demo: an example",
            "samples/web/chat: an example",
            "xtask: an xtask",
            "examples/apart: an example",
        ];
        assert_eq!(set_aside("[workspace]\npackage.publish = false", &packages), expected);
        assert_eq!(set_aside("[workspace]", &[("examples/one", ""), ("examples/two", "")]), [""; 0]);
    }

    #[test]
    fn a_module_is_what_its_declarations_make_it_whatever_its_name() {
        let library = r#"mod tests; mod testdata; mod made;
            #[cfg(all(unix, test))] mod support;
            #[cfg(test)] #[path = "fake.rs"] mod clock;
            #[cfg(not(test))] mod clock;
            #[mutants::skip] mod slow;
            mod inline { cfg_if! { if #[cfg(test)] { mod double; } else { #[path = "../../tests/real.rs"] mod real; } } }"#;
        let found = discover(&[
            (".gitignore", "made/"),
            ("Cargo.toml", "[package]\n[dependencies]\nb.path = 'examples/b'"),
            ("examples/b/Cargo.toml", PACKAGE),
            ("examples/b/src/lib.rs", ""),
            ("src/clock.rs", ""),
            ("src/fake.rs", ""),
            ("src/inline/double.rs", ""),
            ("src/lib.rs", library),
            ("src/made.rs", "mod testdata;"),
            ("src/made/testdata/mod.rs", ""),
            ("src/slow.rs", ""),
            ("src/support.rs", "mod deeper;"),
            ("src/support/deeper.rs", ""),
            ("src/testdata/mod.rs", ""),
            ("src/tests.rs", ""),
            ("tests/real.rs", ""),
        ]);
        let expected = [
            ".: src/clock.rs src/lib.rs src/made.rs src/testdata/mod.rs src/tests.rs tests/real.rs",
            "src/fake.rs is test code",
            "src/inline/double.rs is test code",
            "src/slow.rs: its `mod` declaration is marked #[mutants::skip]",
            "src/support.rs is test code",
            "src/support/deeper.rs is test code",
            "examples/b: examples/b/src/lib.rs",
        ];
        assert_eq!(found, expected);
    }
}
