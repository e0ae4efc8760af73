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
        let can_move = || !names_its_own_place(&from.join("build").join(&unit));
        if is_wanted(package) && built_at(&fingerprint) > built_at(&copy) && can_move() {
            let own_files = || files.get(hash).into_iter().flatten();
            own_files().rev().try_for_each(|file| system::remove_all(&to.join(file)))?;
            own_files().try_for_each(|file| system::copy_with_times(&from.join(file), &to.join(file)))?;
        }
    }
    Ok(())
}

/// Returns whether the run of a build script in this folder has left its own absolute path in a text file, as Tauri's
/// does. Cargo would take a copy for up to date, although that path is gone with its sandbox.
///
/// Only the top of `OUT_DIR` is read. The build trees of C libraries below it have such paths too, which nothing uses.
fn names_its_own_place(run: &Path) -> bool {
    let Ok(out_dir) = fs::read_to_string(run.join("root-output")) else { return false };
    // JSON and Rust literals double the backslashes of Windows.
    let spellings = [out_dir.replace('\\', r"\\"), out_dir];
    let files = names_in(&run.join("out")).into_iter().filter(|name| !name.ends_with(".d"));
    let mut texts = files.filter_map(|name| fs::read_to_string(run.join("out").join(name)).ok());
    texts.any(|text| spellings.iter().any(|path| text.contains(path)))
}

fn built_at(fingerprint: &Path) -> Option<SystemTime> {
    fs::read_dir(fingerprint).ok()?.filter_map(|file| file.ok()?.metadata().ok()?.modified().ok()).max()
}

fn names_in(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_script_whose_output_names_its_own_place_runs_again_in_each_sandbox() {
        let root = tempfile::tempdir().unwrap();
        let [from, to] = ["from", "to"].map(|name| root.path().join(name));
        for (unit, file) in [("bound-1a", "list.json"), ("free-2b", "probe.d"), ("native-3c", "build/Makefile")] {
            let run = from.join("build").join(unit);
            let fingerprint = from.join(FINGERPRINTS).join(unit).join("run");
            for path in [run.join("root-output"), run.join("out").join(file), fingerprint] {
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, run.join("out").display().to_string()).unwrap();
            }
        }
        copy_newer_units(&from, &to, |_| true).unwrap();
        let mut copied = names_in(&to.join(FINGERPRINTS));
        copied.sort();
        assert_eq!(copied, ["free-2b", "native-3c"]);
    }
}
