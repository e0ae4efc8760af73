//! Finds the native addons that napi-rs and Neon build from Rust, and the projects whose tests may load them.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::adapter::{DiscoveredProject, FileListing, NativeExtension};
use crate::model::{is_inside, join, parent, path_and_parents};

const CARGO_MANIFEST: &str = "Cargo.toml";
/// The crates with which an addon is written.
const BINDINGS: [&str; 2] = ["napi", "neon"];
const DEPENDENCY_KINDS: [&str; 4] = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];

/// Returns the addons that each project may load, by the project's index. An addon's name has the form
/// `FOLDER/PREFIX*.node`, and stands for such files at any depth in the folder of its package.
pub fn loaded_by(listing: &FileListing, projects: &[DiscoveredProject]) -> BTreeMap<usize, Vec<NativeExtension>> {
    let mut loaded: BTreeMap<usize, Vec<NativeExtension>> = BTreeMap::new();
    if listing.named(CARGO_MANIFEST).next().is_none() {
        return loaded;
    }
    let read = |file| Some((parent(file), serde_json::from_str::<Value>(&listing.read(file)?).ok()?));
    let packages: BTreeMap<&str, Value> = listing.named("package.json").filter_map(read).collect();
    let project_of =
        |folder| path_and_parents(folder).find_map(|above| projects.iter().position(|it| it.path == above));
    for addon in declared(listing, &packages) {
        let owner = parent(&addon.name);
        let name = packages[owner]["name"].as_str().unwrap_or_default();
        let uses_it = |manifest: &Value| DEPENDENCY_KINDS.iter().any(|kind| manifest[kind][name].is_string());
        let users = packages.iter().filter(|(folder, manifest)| **folder == owner || uses_it(manifest));
        for project in users.filter_map(|(folder, _)| project_of(folder)) {
            let own = loaded.entry(project).or_default();
            if !own.contains(&addon) {
                own.push(addon.clone());
            }
        }
    }
    loaded
}

fn declared(listing: &FileListing, packages: &BTreeMap<&str, Value>) -> Vec<NativeExtension> {
    let mut found = Vec::new();
    for manifest in listing.named(CARGO_MANIFEST) {
        let Some(cargo) = listing.read(manifest).and_then(|text| toml::from_str::<Value>(&text).ok()) else { continue };
        let Some(crate_name) = cargo["package"]["name"].as_str() else { continue };
        let is_shared = cargo["lib"]["crate-type"].as_array().is_some_and(|types| types.contains(&"cdylib".into()));
        let has_bindings = BINDINGS.iter().any(|name| !cargo["dependencies"][name].is_null());
        let builder = packages.iter().find_map(|(folder, package)| {
            let mut builds = build_commands(package);
            Some((*folder, builds.find(|words| builds_crate(words, folder, manifest, crate_name))?))
        });
        let nearest =
            || packages.keys().rfind(|folder| is_inside(manifest, folder)).map(|folder| (*folder, Vec::new()));
        let is_addon = |(folder, _): &(&str, _)| {
            is_shared && (has_bindings || *folder == parent(manifest) && !packages[folder]["napi"].is_null())
        };
        if let Some((folder, words)) = builder.or_else(nearest).filter(is_addon) {
            let library = cargo["lib"]["name"].as_str().unwrap_or(crate_name).replace('-', "_");
            found.push((folder, library, manifest, words));
        }
    }
    let addon = |(folder, library, manifest, words): &(&str, String, &str, Vec<String>)| {
        let is_alone = found.iter().filter(|other| other.0 == *folder).count() == 1;
        let features = values_of(words, &["--features", "-F"]).map(|names| format!("--features={names}"));
        let flags = words.iter().filter(|word| ["--all-features", "--no-default-features"].contains(&word.as_str()));
        NativeExtension {
            name: format!("{folder}/{}*.node", if is_alone { "" } else { library }),
            manifest: (*manifest).to_owned(),
            build_arguments: features.chain(flags.cloned()).collect(),
            compiler_arguments: Vec::new(),
        }
    };
    found.iter().map(addon).collect()
}

/// Returns the words of each `napi build` in a package's scripts, with those for tests and debugging first.
fn build_commands(package: &Value) -> impl Iterator<Item = Vec<String>> {
    let mut scripts = Vec::from_iter(package["scripts"].as_object().into_iter().flatten());
    scripts.sort_by_key(|(name, _)| (!name.contains("test") && !name.contains("debug"), name.len()));
    let steps = scripts.into_iter().filter_map(|(_, line)| line.as_str()).flat_map(|line| line.split("&&"));
    steps.filter(|step| step.contains("napi build")).filter_map(shlex::split)
}

/// Returns whether a `napi build` in this folder builds the crate with this manifest and name.
fn builds_crate(words: &[String], folder: &str, manifest: &str, name: &str) -> bool {
    let by_folder = || values_of(words, &["--cargo-cwd"]).next().map(|path| join(path, CARGO_MANIFEST));
    let path = values_of(words, &["--manifest-path"]).next().map(str::to_owned).or_else(by_folder);
    match values_of(words, &["--package", "-p"]).next() {
        Some(package) => package == name,
        None => join(folder, path.as_deref().unwrap_or(CARGO_MANIFEST)) == manifest,
    }
}

fn values_of<'a>(words: &'a [String], options: &'a [&str]) -> impl Iterator<Item = &'a str> {
    words.iter().enumerate().filter_map(|(index, word)| match word.split_once('=') {
        Some((option, value)) => options.contains(&option).then_some(value),
        None => words.get(index + 1).filter(|_| options.contains(&word.as_str())).map(String::as_str),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_addon_belongs_to_the_package_that_builds_it_or_else_to_the_one_around_it() {
        let library = |name| format!("[package]\nname = '{name}'\n[lib]\ncrate-type = ['cdylib']\n");
        let [far, near] = ["far", "near"].map(|name| library(name) + "[dependencies]\nnapi = '3'");
        let script =
            r#"{ "scripts": { "build": "napi build --manifest-path ../crates/far/Cargo.toml -F a,b && tsc" } }"#;
        let files = [
            ("crates/far/Cargo.toml", far.as_str()),
            ("crates/wasm/Cargo.toml", &library("wasm")),
            ("js/package.json", script),
            ("package.json", "{}"),
            ("web/native/Cargo.toml", &near),
            ("web/package.json", "{}"),
        ];
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            std::fs::create_dir_all(root.path().join(parent(path))).unwrap();
            std::fs::write(root.path().join(path), text).unwrap();
        }
        let listing = FileListing { root: root.path().into(), files: files.map(|(path, _)| path.to_owned()).into() };
        let (sources, other_code, tools) = Default::default();
        let loaded = loaded_by(&listing, &[DiscoveredProject { path: ".".to_owned(), sources, other_code, tools }]);
        let shown = |it: &NativeExtension| format!("{} {} {:?}", it.name, it.manifest, it.build_arguments);
        assert_eq!(
            Vec::from_iter(loaded[&0].iter().map(shown)),
            [r#"js/*.node crates/far/Cargo.toml ["--features=a,b"]"#, "web/*.node web/native/Cargo.toml []"]
        );
    }
}
