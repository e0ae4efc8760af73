//! Finds workspaces and their source files, from the manifests alone.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use toml::Value;

use super::cargo::{MANIFEST, TARGET_FOLDER};
use crate::adapter::FileListing;
use crate::model::{is_inside, join, name_of, parent, parent_folders, pattern};

/// The kinds of target that are not mutated, each with its usual folder.
const AUXILIARY_TARGETS: [(&str, &str); 3] = [("test", "tests"), ("bench", "benches"), ("example", "examples")];

/// The parsed manifests by folder. One that does not parse counts as a package, so that cargo reports the error.
type CargoManifests<'a> = BTreeMap<&'a str, Option<Value>>;

/// Returns whether a folder holds cargo's build output.
pub fn is_target_folder(path: &Path) -> bool {
    let is_default =
        path.ends_with(TARGET_FOLDER) && path.with_file_name(MANIFEST).is_file() && !path.join(MANIFEST).exists();
    is_default || path.join(".rustc_info.json").exists()
}

/// Returns the files that may be mutated, by the folder of their workspace.
pub fn sources_by_workspace(listing: &FileListing) -> BTreeMap<String, Vec<String>> {
    let read = |file| (parent(file), listing.read(file).and_then(|text| toml::from_str(&text).ok()));
    let manifests: CargoManifests = listing.named(MANIFEST).map(read).collect();
    let mut workspaces: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let skipped = skipped_modules(listing);
    let is_skipped = |file: &str| skipped.iter().any(|module| is_inside(file.trim_end_matches(".rs"), module));
    for file in listing.with_extension(&["rs"]).filter(|file| !is_skipped(file)) {
        let packages: Vec<&str> = parent_folders(file).filter(|folder| is_package(&manifests, folder)).collect();
        // A package among another's tests is test data.
        if let Some(package) = packages.first()
            && packages.iter().all(|package| is_product(&manifests, package, file))
        {
            workspaces.entry(workspace_of(&manifests, package)).or_default().push(file.to_owned());
        }
    }
    workspaces
}

/// Returns the paths, without `.rs`, of the modules whose `mod name;` is marked `#[mutants::skip]` or `#[cfg(test)]`.
fn skipped_modules(listing: &FileListing) -> Vec<String> {
    static MARKED: LazyLock<Regex> = LazyLock::new(|| {
        let marked = r"(?m)^#\[(?:cfg\(test\)|[^\]\n]*\bmutants::skip\b[^\]]*)\]\s*(?:#\[[^\]]*\]\s*)*(?:pub\S*\s+)?mod\s+(\w+)\s*;";
        pattern(marked)
    });
    let mut modules = Vec::new();
    for file in listing.with_extension(&["rs"]) {
        let owns_its_folder = matches!(name_of(file), "lib.rs" | "main.rs" | "mod.rs");
        let folder = if owns_its_folder { parent(file) } else { file.trim_end_matches(".rs") };
        let text = listing.root.join(folder).is_dir().then(|| listing.read(file)).flatten().unwrap_or_default();
        // If a module is declared twice, the marked one is a test double and the file is the real one.
        let is_the_only_one = |found: &regex::Captures| text.matches(&format!("mod {};", &found[1])).count() <= 1;
        modules.extend(MARKED.captures_iter(&text).filter(is_the_only_one).map(|found| join(folder, &found[1])));
    }
    modules
}

fn setting<'a>(manifests: &'a CargoManifests, folder: &str, keys: &[&str]) -> Option<&'a Value> {
    keys.iter().try_fold(manifests.get(folder)?.as_ref()?, |table, key| table.get(key))
}

fn is_package(manifests: &CargoManifests, folder: &str) -> bool {
    manifests.get(folder).is_some_and(|manifest| manifest.as_ref().is_none_or(|keys| keys.get("package").is_some()))
}

/// Returns whether a file is part of a package's library or programs, unlike a test, an example or a build script.
fn is_product(manifests: &CargoManifests, package: &str, file: &str) -> bool {
    let setting = |keys: &[&str]| setting(manifests, package, keys);
    let is_target = |kind: &str| {
        let targets = setting(&[kind]).map(|all| all.as_array().map_or(std::slice::from_ref(all), Vec::as_slice));
        targets
            .into_iter()
            .flatten()
            .filter_map(|target| target.get("path")?.as_str())
            .any(|at| join(package, at) == file)
    };
    let build_script = setting(&["package", "build"]).and_then(Value::as_str).unwrap_or("build.rs");
    let is_auxiliary = file == join(package, build_script)
        || AUXILIARY_TARGETS.iter().any(|(kind, folder)| is_inside(file, &join(package, folder)) || is_target(kind));
    let is_fuzzer = setting(&["package", "metadata", "cargo-fuzz"]).is_some();
    !is_fuzzer && (!is_auxiliary || is_target("lib") || is_target("bin"))
}

/// Returns the folder of a package's workspace, which is its own folder if no workspace includes it.
fn workspace_of(manifests: &CargoManifests, package: &str) -> String {
    if let Some(named) = setting(manifests, package, &["package", "workspace"]).and_then(Value::as_str) {
        return Some(join(package, named)).filter(|root| manifests.contains_key(&**root)).unwrap_or(package.to_owned());
    }
    let includes_package = |root: &&str| {
        let lists = |key: &str| {
            let paths = setting(manifests, root, &["workspace", key]).and_then(Value::as_array);
            paths.into_iter().flatten().filter_map(Value::as_str).any(|path| is_inside(package, &join(root, path)))
        };
        setting(manifests, root, &["workspace"]).is_some() && (!lists("exclude") || lists("members"))
    };
    std::iter::once(package).chain(parent_folders(package)).find(includes_package).unwrap_or(package).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_go_to_their_workspace_and_tests_to_none() {
        let package = "[package]\nname = 'a'\n";
        let files = [
            ("Cargo.toml", "\u{feff}[workspace]\r\nmembers = ['crates/*']\r\nexclude = ['apart']\r\n"),
            ("apart/Cargo.toml", package),
            ("apart/src/clock.rs", ""),
            ("apart/src/lib.rs", "#[cfg(test)]\nmod tests;\n#[cfg(test)]\n#[path = 'a']\nmod clock;\nmod clock;\n"),
            ("apart/src/tests.rs", ""),
            ("broken/Cargo.toml", "[package"),
            ("broken/src/lib.rs", ""),
            ("crates/a/Cargo.toml", "[package]\nbuild = 'make.rs'\n[[test]]\npath = 'src/checks.rs'"),
            ("crates/a/examples/demo.rs", ""),
            ("crates/a/fuzz/Cargo.toml", "[package.metadata]\ncargo-fuzz = true\n[workspace]"),
            ("crates/a/fuzz/one.rs", ""),
            ("crates/a/make.rs", ""),
            ("crates/a/src/checks.rs", ""),
            ("crates/a/src/examples/mod.rs", ""),
            ("crates/a/tests/sample/Cargo.toml", package),
            ("crates/a/tests/sample/src/lib.rs", ""),
            ("script.rs", ""),
        ];
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            std::fs::create_dir_all(root.path().join(parent(path))).unwrap();
            std::fs::write(root.path().join(path), text).unwrap();
        }
        let listing = FileListing { root: root.path().into(), files: files.map(|(path, _)| path.to_owned()).into() };
        let found: Vec<String> =
            sources_by_workspace(&listing).iter().map(|(root, files)| format!("{root}: {}", files.join(" "))).collect();
        assert_eq!(
            found,
            [".: broken/src/lib.rs crates/a/src/examples/mod.rs", "apart: apart/src/clock.rs apart/src/lib.rs"]
        );
    }
}
