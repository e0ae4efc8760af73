//! The files of a virtual environment that tie it to its place.

use std::fs;
use std::path::{Path, PathBuf};

use crate::sandbox::Environment;

const MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];

/// Finds the scripts, which name their interpreter, and the files by which editable installs name their sources.
pub fn describe(folder: &Path) -> Option<Environment> {
    let configuration = Some(folder.join("pyvenv.cfg")).filter(|file| file.is_file())?;
    let mut environment = Environment { files_with_paths: vec![configuration], ..Environment::default() };
    let Environment { files_with_paths, checkouts } = &mut environment;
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

/// A path is a line of a `.pth` file, or a string in an import hook. Code may read the files around it too.
fn checkouts_named_in(text: &str) -> Vec<PathBuf> {
    let paths = text.split(['\n', '\'', '"']).map(|part| Path::new(part.trim())).filter(|path| path.is_absolute());
    let is_source = |path: &&Path| path.parent().is_some() && path.is_dir() && !path.ends_with("site-packages");
    let has_manifest = |folder: &&Path| MANIFESTS.iter().any(|name| folder.join(name).is_file());
    paths.filter(is_source).map(|path| path.ancestors().take(3).find(has_manifest).unwrap_or(path).to_owned()).collect()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
