//! Recognises virtual environments and tool caches, and finds the files that tie an environment to its path.

use std::fs;
use std::path::{Path, PathBuf};

use crate::sandbox::{InstalledEnvironment, ToolFolder};

const MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];
const TOOL_CACHES: &[&str] =
    &["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox"];

/// Recognises the caches of Python's tools, and folders of installed packages.
pub fn classify_folder(path: &Path) -> Option<ToolFolder> {
    if TOOL_CACHES.iter().any(|cache| path.ends_with(cache)) {
        return Some(ToolFolder::Scratch);
    }
    let is_environment = path.join("pyvenv.cfg").is_file() || path.join("conda-meta").is_dir();
    let holds_packages = path.ends_with("site-packages") || path.ends_with("dist-packages");
    (is_environment || holds_packages).then_some(ToolFolder::Installed)
}

/// Returns whether a file only records how or from where a package was installed.
pub fn is_installer_metadata(file: &Path) -> bool {
    let is_record = ["RECORD", "direct_url.json", "uv_cache.json"].iter().any(|name| file.ends_with(name));
    is_record && file.parent().and_then(Path::extension).is_some_and(|extension| extension == "dist-info")
}

/// Lists the files of a virtual environment that hold absolute paths: its scripts, and those of editable installs.
/// Returns `None` if the folder is no virtual environment.
pub fn describe_virtual_env(folder: &Path) -> Option<InstalledEnvironment> {
    let configuration = Some(folder.join("pyvenv.cfg")).filter(|file| file.is_file())?;
    let mut environment =
        InstalledEnvironment { files_with_paths: vec![configuration], ..InstalledEnvironment::default() };
    let InstalledEnvironment { files_with_paths, checkouts } = &mut environment;
    files_with_paths.extend(["bin", "Scripts"].into_iter().flat_map(|name| entries(&folder.join(name))));
    let libraries = entries(&folder.join("lib")).into_iter().chain([folder.join("Lib")]);
    for entry in libraries.flat_map(|library| entries(&library.join("site-packages"))) {
        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        if name.ends_with(".dist-info") {
            files_with_paths.push(entry.join("direct_url.json"));
        } else if name.ends_with(".pth") || name.ends_with(".egg-link") || name.contains("_editable_") {
            checkouts.extend(checkouts_named_in(&fs::read_to_string(&entry).unwrap_or_default()));
            files_with_paths.push(entry);
        }
    }
    Some(environment)
}

/// Returns the checkouts that an editable install names, in the lines of a `.pth` file or the strings of an import hook.
/// Each is widened to its manifest's folder, since code may read the files around it.
fn checkouts_named_in(text: &str) -> Vec<PathBuf> {
    let paths = text.split(['\n', '\'', '"']).map(|part| Path::new(part.trim())).filter(|path| path.is_absolute());
    let is_source = |path: &&Path| path.parent().is_some() && path.is_dir() && !path.ends_with("site-packages");
    let has_manifest = |folder: &&Path| MANIFESTS.iter().any(|name| folder.join(name).is_file());
    paths.filter(is_source).map(|path| path.ancestors().take(3).find(has_manifest).unwrap_or(path).to_owned()).collect()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
