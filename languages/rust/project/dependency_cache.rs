//! Keeps compiled dependencies for a project's other sandboxes and later runs, so that they are built once.
//!
//! Only packages from a registry or from git are kept: no mutant changes them, and they hold nothing of the user's.
//! Cargo still checks that each is up to date, so an error here only costs a rebuild.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use super::job::CargoJob;
use crate::adapter::WorkerEnv;
use crate::system;

const FINGERPRINTS: &str = ".fingerprint";

/// Keeps one worker from copying a unit while another stores it.
static CACHE_LOCK: Mutex<()> = Mutex::new(());

/// Copies the stored dependencies into the target folder of a sandbox that is about to build.
pub fn restore(env: &WorkerEnv, job: &CargoJob, target_folder: &Path) {
    let external = external_packages(&env.path(&job.workspace));
    // With no lock file yet, any of them may be needed.
    copy_units(&job.folder_in(env, &env.cache), target_folder, |name| {
        external.as_ref().is_none_or(|it| it.contains(name))
    });
}

/// Stores the dependencies that a sandbox has built.
pub fn store(env: &WorkerEnv, job: &CargoJob) {
    let external = external_packages(&env.path(&job.workspace)).unwrap_or_default();
    copy_units(&job.target_folder(env), &job.folder_in(env, &env.cache), |name| external.contains(name));
}

fn copy_units(from: &Path, to: &Path, is_wanted: impl Fn(&str) -> bool) {
    let _lock = CACHE_LOCK.lock();
    for profile in names_in(from) {
        let _ = copy_newer_units(&from.join(&profile), &to.join(&profile), &is_wanted);
    }
}

/// Returns the names of the registry and git packages in the lock file, except those that a local package shares.
fn external_packages(project: &Path) -> Option<HashSet<String>> {
    let lock: toml::Value = toml::from_str(&fs::read_to_string(project.join("Cargo.lock")).ok()?).ok()?;
    let packages = lock.get("package")?.as_array()?;
    let names = |is_external: bool| -> HashSet<String> {
        let chosen = packages.iter().filter(|package| package.get("source").is_some() == is_external);
        chosen.filter_map(|package| Some(package.get("name")?.as_str()?.to_owned())).collect()
    };
    Some(&names(true) - &names(false))
}

/// Copies the wanted packages' units that are newer than their copies.
///
/// A unit is one compilation. Its fingerprint is named `package-hash`, and each of its files has that hash too.
fn copy_newer_units(from: &Path, to: &Path, is_wanted: impl Fn(&str) -> bool) -> io::Result<()> {
    let mut files: HashMap<String, Vec<PathBuf>> = HashMap::new();
    // The fingerprint comes last, so that cargo does not take an interrupted copy for a complete one.
    for folder in ["deps", "build", FINGERPRINTS] {
        for name in names_in(&from.join(folder)) {
            let hash = name.split('.').next().and_then(|stem| stem.rsplit('-').next()).unwrap_or_default();
            files.entry(hash.to_owned()).or_default().push(Path::new(folder).join(&name));
        }
    }
    for unit in names_in(&from.join(FINGERPRINTS)) {
        let Some((package, hash)) = unit.rsplit_once('-') else { continue };
        let [fingerprint, copy] = [from, to].map(|profile| profile.join(FINGERPRINTS).join(&unit));
        if is_wanted(package) && built_at(&fingerprint) > built_at(&copy) {
            let own_files = || files.get(hash).into_iter().flatten();
            own_files().rev().try_for_each(|file| system::remove_all(&to.join(file)))?;
            own_files().try_for_each(|file| system::copy_with_times(&from.join(file), &to.join(file)))?;
        }
    }
    Ok(())
}

fn built_at(fingerprint: &Path) -> Option<SystemTime> {
    fs::read_dir(fingerprint).ok()?.filter_map(|file| file.ok()?.metadata().ok()?.modified().ok()).max()
}

fn names_in(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect()
}
