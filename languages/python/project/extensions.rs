//! Finds the Rust extensions that maturin and setuptools-rust build, and the projects whose tests import them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use toml::Value;

use super::file_scan::PythonFileScan;
use super::import_graph::PACKAGE_FILE;
use crate::adapter::{DiscoveredProject, FileListing, NativeExtension, WorkerEnv};
use crate::model::{Omission, join, name_of, parent, parent_folders, path_and_parents, pattern};
use crate::system;

const CARGO_MANIFEST: &str = "Cargo.toml";
/// On macOS, a library may leave the interpreter's symbols undefined only with these.
const MACOS_LINKER_ARGUMENTS: [&str; 2] = ["-Clink-arg=-undefined", "-Clink-arg=dynamic_lookup"];
/// The flags of cargo that maturin's settings turn on by the same name.
const MATURIN_FLAGS: [&str; 3] = ["all-features", "no-default-features", "locked"];

/// Matches the module and the other arguments of a `RustExtension` in a `setup.py`.
static SETUP_EXTENSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"RustExtension\(\s*(?:target\s*=\s*)?["']([\w.]+)["']((?:[^()]|\([^()]*\))*)\)"#));
static SETUP_MANIFEST: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["']([^"']*Cargo\.toml)["']"#));
static SETUP_FEATURES: LazyLock<Regex> = LazyLock::new(|| pattern(r"features\s*=\s*\[([^\]]*)\]"));

/// Returns the extensions that the repository's manifests declare, each with the folder of that manifest.
pub fn declared(listing: &FileListing) -> Vec<(&str, NativeExtension)> {
    let mut found = Vec::new();
    for file in listing.named("pyproject.toml").chain(listing.named("setup.py")) {
        let (folder, text) = (parent(file), listing.read(file).unwrap_or_default());
        let own = match toml::from_str::<Value>(&text) {
            _ if file.ends_with(".py") => of_setup_script(folder, &text),
            Ok(manifest) => {
                of_maturin(listing, folder, &manifest).into_iter().chain(of_setuptools(folder, &manifest)).collect()
            }
            Err(_) => Vec::new(),
        };
        found.extend(own.into_iter().map(|mut extension| {
            extension
                .compiler_arguments
                .extend(MACOS_LINKER_ARGUMENTS.iter().filter(|_| cfg!(target_os = "macos")).map(|it| it.to_string()));
            (folder, extension)
        }));
    }
    found
}

/// Returns, for each project, the extensions that its tests may import, directly or through other projects.
pub fn imported_by(listing: &FileListing, projects: &[DiscoveredProject]) -> Vec<Vec<NativeExtension>> {
    let (declared, mut imported) = (declared(listing), vec![Vec::new(); projects.len()]);
    if declared.is_empty() {
        return imported;
    }
    let imports_of = |project: &DiscoveredProject| {
        let files = project.sources.iter().chain(project.other_code.iter().map(|(file, _)| file));
        let references = files.flat_map(|file| PythonFileScan::of(&listing.read(file).unwrap_or_default()).references);
        BTreeSet::from_iter(references.map(|reference| top_level(&reference.name).to_owned()))
    };
    let imports = Vec::from_iter(projects.iter().map(imports_of));
    for (folder, extension) in declared {
        let (mut names, mut users) = (BTreeSet::from([top_level(&extension.name)]), BTreeSet::new());
        let is_user = |index: usize, names: &BTreeSet<&str>| {
            projects[index].path == folder || names.iter().any(|name| imports[index].contains(*name))
        };
        while let Some(user) = (0..projects.len()).find(|index| !users.contains(index) && is_user(*index, &names)) {
            users.insert(user);
            names.extend(projects[user].sources.iter().map(|file| importable_name(listing, file)));
        }
        let has_tests = |user: &usize| projects[*user].other_code.iter().any(|(_, why)| *why == Omission::TestCode);
        users.into_iter().filter(has_tests).for_each(|user| imported[user].push(extension.clone()));
    }
    imported
}

/// Copies installed extension modules into the sandbox's packages, which hide the installed ones.
///
/// Only an editable install puts such a module beside the sources. `installed` are the folders of installed packages.
pub fn copy_beside_sources(env: &mut WorkerEnv, import_roots: &[String], installed: &[impl AsRef<Path>]) -> Result<()> {
    let packages = env.project.sources.iter().flat_map(|file| parent_folders(file)).collect::<BTreeSet<_>>();
    let mut has_copied = false;
    for (root, package) in import_roots.iter().flat_map(|root| packages.iter().map(move |package| (root, package))) {
        let Ok(inside) = env.path(package).strip_prefix(env.path(root)).map(Path::to_owned) else { continue };
        let folders = installed.iter().filter(|_| *package != root).map(|folder| folder.as_ref().join(&inside));
        for file in folders.flat_map(|folder| folder.read_dir().into_iter().flatten().flatten()) {
            let (name, copy) =
                (file.file_name().to_string_lossy().into_owned(), env.path(package).join(file.file_name()));
            let is_module = name.ends_with(".so") || name.ends_with(".pyd");
            let has_source = env.path(&join(package, &format!("{}.py", top_level(&name)))).exists();
            let is_in_sandbox = || path_and_parents(package).all(|folder| !env.path(folder).is_symlink());
            if is_module && !has_source && copy.symlink_metadata().is_err() && is_in_sandbox() {
                system::copy_file(&file.path(), &copy)?;
                has_copied = true;
            }
        }
    }
    if has_copied { env.sandbox.keep_built_files() } else { Ok(()) }
}

fn top_level(module: &str) -> &str {
    module.split('.').next().unwrap_or(module)
}

/// Returns the name of the outermost package around a file, or else that of its module.
fn importable_name<'a>(listing: &FileListing, file: &'a str) -> &'a str {
    let is_package = |folder: &&str| listing.files.binary_search(&join(folder, PACKAGE_FILE)).is_ok();
    top_level(name_of(parent_folders(file).take_while(is_package).last().unwrap_or(file)))
}

fn strings(list: Option<&Value>) -> impl Iterator<Item = &str> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

fn features<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    names.map(|name| format!("--features={name}")).collect()
}

/// Describes what `maturin develop` builds, if that is an extension module.
fn of_maturin(listing: &FileListing, folder: &str, manifest: &Value) -> Option<NativeExtension> {
    let at = |table: &Value, keys: [&str; 2]| Some(table.get(keys[0])?.get(keys[1])?.as_str()?.to_owned());
    let settings = manifest.get("tool").and_then(|tools| tools.get("maturin"));
    let (setting, is_backend) = (|key: &str| settings?.get(key), at(manifest, ["build-system", "build-backend"]));
    let text = |key: &str| setting(key)?.as_str();
    let is_module = text("bindings").is_none_or(|bindings| !matches!(bindings, "bin" | "cffi" | "uniffi"));
    if !is_module || settings.is_none() && is_backend.as_deref() != Some("maturin") {
        return None;
    }
    let places = text("manifest-path").map_or(vec![CARGO_MANIFEST, "rust/Cargo.toml"], |path| vec![path]);
    let package_in = |file: String| {
        let cargo: Value = toml::from_str(&listing.read(&file)?).ok()?;
        cargo.get("package").is_some().then_some((file, cargo))
    };
    let (file, cargo) = places.into_iter().find_map(|place| package_in(join(folder, place)))?;
    let named = text("module-name").map(str::to_owned).or(at(&cargo, ["lib", "name"]));
    let module = named.or(at(manifest, ["project", "name"])).or(at(&cargo, ["package", "name"]))?.replace('-', "_");

    let mut build_arguments = features(strings(setting("features")));
    let flags = MATURIN_FLAGS.iter().filter(|flag| setting(flag).and_then(Value::as_bool) == Some(true));
    build_arguments.extend(flags.map(|flag| format!("--{flag}")));
    build_arguments.extend(text("editable-profile").or(text("profile")).map(|name| format!("--profile={name}")));
    build_arguments.extend(strings(setting("config")).map(|value| format!("--config={value}")));
    Some(NativeExtension {
        // A module with no package gets one of its own name.
        name: if module.contains('.') { module } else { format!("{module}.{module}") },
        manifest: file,
        build_arguments,
        compiler_arguments: strings(setting("rustc-args")).map(str::to_owned).collect(),
    })
}

fn of_setuptools(folder: &str, manifest: &Value) -> Vec<NativeExtension> {
    let tables = ["tool", "setuptools-rust", "ext-modules"].iter().try_fold(manifest, |table, key| table.get(key));
    let extension = |table: &Value| {
        let text = |key: &str| table.get(key).and_then(Value::as_str);
        text("binding").is_none_or(|binding| binding == "PyO3").then_some(NativeExtension {
            name: text("target")?.to_owned(),
            manifest: join(folder, text("path").unwrap_or(CARGO_MANIFEST)),
            build_arguments: features(strings(table.get("features"))),
            compiler_arguments: strings(table.get("rustc-flags")).map(str::to_owned).collect(),
        })
    };
    tables.and_then(Value::as_array).into_iter().flatten().filter_map(extension).collect()
}

fn of_setup_script(folder: &str, script: &str) -> Vec<NativeExtension> {
    let extension = |call: regex::Captures| {
        let first_group = |regex: &Regex| Some(regex.captures(&call[2])?[1].to_owned());
        let listed = first_group(&SETUP_FEATURES).unwrap_or_default();
        (!call[2].contains("Binding.Exec") && !call[2].contains("NoBinding")).then(|| NativeExtension {
            name: call[1].to_owned(),
            manifest: join(folder, &first_group(&SETUP_MANIFEST).unwrap_or(CARGO_MANIFEST.to_owned())),
            build_arguments: features(listed.split(['"', '\'']).skip(1).step_by(2)),
            compiler_arguments: Vec::new(),
        })
    };
    SETUP_EXTENSION.captures_iter(script).filter_map(extension).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Describes the extensions that these files declare.
    fn found(files: &[(&str, &str)]) -> Vec<String> {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            std::fs::create_dir_all(root.path().join(parent(path))).unwrap();
            std::fs::write(root.path().join(path), text).unwrap();
        }
        let listing = FileListing { root: root.path().into(), files: files.iter().map(|it| it.0.to_owned()).collect() };
        let shown = |it: NativeExtension| [vec![it.name, it.manifest], it.build_arguments].concat().join(" ");
        declared(&listing).into_iter().map(|(_, extension)| shown(extension)).collect()
    }

    #[test]
    fn maturin_names_the_module_the_crate_and_the_way_to_build_it() {
        let (package, backend) = ("[package]\nname = 'a-b'", "[build-system]\nbuild-backend = 'maturin'");
        assert_eq!(found(&[("pyproject.toml", backend), ("Cargo.toml", package)]), ["a_b.a_b Cargo.toml"]);
        let library = format!("{package}\n[lib]\nname = 'c'");
        assert_eq!(found(&[("pyproject.toml", backend), ("rust/Cargo.toml", &library)]), ["c.c rust/Cargo.toml"]);
        let settings = "[tool.maturin]\nmodule-name = 'p._n'\nmanifest-path = '../n/Cargo.toml'\nfeatures = ['x/y']
            no-default-features = true\nprofile = 'release'\neditable-profile = 'dev'";
        assert_eq!(
            found(&[("py/pyproject.toml", settings), ("n/Cargo.toml", package)]),
            ["p._n n/Cargo.toml --features=x/y --no-default-features --profile=dev"]
        );
        assert_eq!(found(&[("pyproject.toml", "[tool.maturin]\nbindings = 'bin'"), ("Cargo.toml", package)]), [""; 0]);
    }

    #[test]
    fn setuptools_rust_declares_modules_in_either_file() {
        let table = "[[tool.setuptools-rust.ext-modules]]\ntarget = 'p.one'\nfeatures = ['x']";
        let script = "setup(rust_extensions=[RustExtension('two', path='r/Cargo.toml', features=['y', \"z\"]),
            RustExtension('tool', binding=Binding.Exec)])";
        let expected = ["p.one Cargo.toml --features=x", "two a/r/Cargo.toml --features=y --features=z"];
        assert_eq!(found(&[("pyproject.toml", table), ("a/setup.py", script)]), expected);
    }
}
