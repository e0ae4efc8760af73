//! Copies compiled dependencies from a project's first sandbox to its others, so that they are built once.
//!
//! Only packages from a registry or from git are copied, since no mutant changes them. Cargo still checks
//! each one, so whatever goes wrong here costs only a build.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::cargo;
use crate::language::Bench;
use crate::system;

const FINGERPRINTS: &str = ".fingerprint";

/// The project's folder in its first sandbox, where a build ends before a second sandbox is opened.
#[derive(Clone, Default)]
pub struct Donor(Arc<OnceLock<PathBuf>>);

impl Donor {
    pub fn volunteer(&self, bench: &Bench) {
        self.0.get_or_init(|| bench.folder());
    }

    pub fn give(&self, bench: &Bench) {
        let Some(donor) = self.0.get().filter(|donor| **donor != bench.folder()) else { return };
        let foreign = foreign_packages(donor).unwrap_or_default();
        for profile in names_in(&donor.join(cargo::TARGET)) {
            let [from, to] = [donor, &bench.folder()].map(|project| project.join(cargo::TARGET).join(&profile));
            let _ = copy_missing_units(&from, &to, &foreign);
        }
    }
}

/// The names that only packages with a `source` have in the lock file.
fn foreign_packages(project: &Path) -> Option<HashSet<String>> {
    let lock: toml::Value = toml::from_str(&fs::read_to_string(project.join("Cargo.lock")).ok()?).ok()?;
    let packages = lock.get("package")?.as_array()?;
    let names = |is_foreign: bool| -> HashSet<String> {
        let chosen = packages.iter().filter(|package| package.get("source").is_some() == is_foreign);
        chosen.filter_map(|package| Some(package.get("name")?.as_str()?.to_owned())).collect()
    };
    Some(&names(true) - &names(false))
}

/// A unit is one compilation. Its fingerprint is named `package-hash`, and each of its files has that hash too.
fn copy_missing_units(from: &Path, to: &Path, foreign: &HashSet<String>) -> io::Result<()> {
    let mut files: HashMap<String, Vec<PathBuf>> = HashMap::new();
    // The fingerprint comes last, so that a copy which breaks off is not taken for a whole one.
    for folder in ["deps", "build", FINGERPRINTS] {
        for name in names_in(&from.join(folder)) {
            let hash = name.split('.').next().and_then(|stem| stem.rsplit('-').next()).unwrap_or_default();
            files.entry(hash.to_owned()).or_default().push(Path::new(folder).join(&name));
        }
    }
    for unit in names_in(&from.join(FINGERPRINTS)) {
        let Some((package, hash)) = unit.rsplit_once('-') else { continue };
        if foreign.contains(package) && !to.join(FINGERPRINTS).join(&unit).exists() {
            let mut own_files = files.get(hash).into_iter().flatten();
            own_files.try_for_each(|file| system::copy_with_times(&from.join(file), &to.join(file)))?;
        }
    }
    Ok(())
}

fn names_in(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect()
}
